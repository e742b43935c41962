import { Button, PasswordInput } from "@mantine/core";
import { useState } from "react";

import { asText, useFlow } from "../flow";
import { freeName } from "../flow/stages";
import { sameName } from "../flow/values";
import { type ControlProps, useInputProps, useSurroundings } from "./context";
import { parametersIn, referenceTo } from "./descriptors";
import classes from "./forms.module.css";
import { declare, declaredIn, useParameters, useSetParameters } from "./parameters";
import { Problems } from "./Problems";

export const storedPlaceholder = "Stored. Type to replace it";

/** In a flow, what is typed goes to a sensitive parameter when the focus leaves, and never into the text. */
function FlowSecret({ owner, ...props }: ControlProps & { owner: string }) {
  const state = useFlow();
  const input = useInputProps(props);
  const [typed, setTyped] = useState("");
  const setting = useSetParameters(() => setTyped(""));
  const text = asText(props.value);
  const declared = declaredIn(state.flow);
  const holder = declared.find(({ name, isSensitive }) => isSensitive && sameName(referenceTo(name), text));
  const stored = useParameters().data?.find(({ name }) => name === holder?.name);
  const isExposed = text !== "" && parametersIn(text).length === 0;

  const store = (secret: string) => {
    if (secret === "" || setting.isPending) return;
    const wanted = [owner, ...props.path].join("_").replace(/[^\p{L}\d_]+/gu, "_");
    const name =
      holder?.name ??
      freeName(
        wanted,
        declared.map((each) => each.name),
      );
    if (!holder) {
      declare(state, name, { sensitive: true });
      props.onChange(referenceTo(name));
    }
    setting.mutate({ [name]: secret });
  };
  const isStored = holder ? stored?.is_set : text !== "";
  return (
    <>
      <PasswordInput
        {...input}
        autoComplete="new-password"
        placeholder={isStored ? storedPlaceholder : holder ? "No value set" : input.placeholder}
        value={typed}
        onChange={(event) => setTyped(event.currentTarget.value)}
        onBlur={() => store(typed)}
        onKeyDown={({ key }) => key === "Enter" && store(typed)}
      />
      {stored?.problem && <Problems problems={[{ message: stored.problem, level: "warning" }]} />}
      {isExposed && !input.readOnly && (
        <div className={classes.buttons}>
          <Button size="compact-xs" variant="light" color="yellow" onClick={() => store(text)}>
            Move from the YAML to a sensitive parameter
          </Button>
        </div>
      )}
    </>
  );
}

export function SecretControl(props: ControlProps) {
  const { design, storedSecrets } = useSurroundings();
  const input = useInputProps(props);
  if (design) return <FlowSecret {...props} owner={design.owner} />;
  const isStored = storedSecrets.includes(props.path.join(".")) && props.value !== "";
  return (
    <>
      <PasswordInput
        {...input}
        autoComplete="new-password"
        placeholder={isStored ? storedPlaceholder : input.placeholder}
        value={asText(props.value)}
        onChange={(event) => props.onChange(event.currentTarget.value || undefined)}
      />
      {isStored && !input.readOnly && (
        <div className={classes.buttons}>
          <Button size="compact-xs" variant="subtle" color="gray" onClick={() => props.onChange("")}>
            Remove the stored value
          </Button>
        </div>
      )}
    </>
  );
}
