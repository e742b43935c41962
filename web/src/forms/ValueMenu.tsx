import { ActionIcon, Menu, TextInput, UnstyledButton } from "@mantine/core";
import { IconArrowRight, IconDots, IconEraser, IconQuote, IconVariable, IconVariablePlus } from "@tabler/icons-react";
import { useState } from "react";

import { asText, useFlow, useOptionalFlow } from "../flow";
import { freeName } from "../flow/stages";
import { FormDialog } from "../ui";
import { type ControlProps, useSurroundings } from "./context";
import { isGiven, itemsOf, parametersIn, referenceTo, scalarOf } from "./descriptors";
import classes from "./forms.module.css";
import { declare, declaredIn, parameterNameProblem } from "./parameters";

interface NamingProps {
  title: string;
  action: string;
  suggestion?: string;
  onName: (name: string) => void;
  onClose: () => void;
}

export function NameParameterDialog({ suggestion, onName, ...dialog }: NamingProps) {
  const { flow } = useFlow();
  const taken = declaredIn(flow).map(({ name }) => name);
  const [name, setName] = useState(suggestion ? freeName(suggestion, taken) : "");
  const problem = parameterNameProblem(flow, name.trim());
  const submit = () => {
    onName(name.trim());
    dialog.onClose();
  };
  return (
    <FormDialog {...dialog} size="sm" disabled={problem !== undefined} onSubmit={submit}>
      <TextInput
        label="Parameter name"
        data-autofocus
        value={name}
        error={name !== "" && problem}
        onChange={(event) => setName(event.currentTarget.value)}
      />
    </FormDialog>
  );
}

/** What can be done with a value besides typing it. */
export function ValueMenu({ form, label, value, path, fallback, onChange }: ControlProps) {
  const flow = useOptionalFlow();
  const state = useSurroundings().design && flow;
  const [isNaming, setNaming] = useState(false);
  const isSecret = form.name === "secret";
  const texts = itemsOf(value).map(asText);
  const offered = declaredIn(state?.flow ?? {}).filter(({ isSensitive }) => isSensitive === isSecret);
  const canConvert = state && !isSecret && texts.length <= 1 && parametersIn(texts.join()).length === 0;
  if (!state && !isGiven(value)) return null;

  const convert = (name: string) => {
    const initial = texts[0] ?? fallback;
    if (state) declare(state, name, initial === undefined ? {} : { default: scalarOf(initial) });
    onChange(referenceTo(name));
  };
  return (
    <>
      <Menu position="bottom-end">
        <Menu.Target>
          <ActionIcon aria-label={`Actions for ${label}`} size="xs" className={classes.menu}>
            <IconDots size={14} aria-hidden />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown miw={200} mah={380} style={{ overflowY: "auto" }}>
          {canConvert && (
            <Menu.Item leftSection={<IconVariablePlus size={15} aria-hidden />} onClick={() => setNaming(true)}>
              Convert to parameter
            </Menu.Item>
          )}
          {form.name === "text" && fallback && value !== "" && (
            <Menu.Item leftSection={<IconQuote size={15} aria-hidden />} onClick={() => onChange("")}>
              Set to empty text
            </Menu.Item>
          )}
          <Menu.Item
            leftSection={<IconEraser size={15} aria-hidden />}
            disabled={!isGiven(value)}
            onClick={() => onChange(undefined)}
          >
            {fallback ? "Reset to default" : "Clear"}
          </Menu.Item>
          {offered.length > 0 && (
            <div role="group" aria-label="Use a parameter">
              <Menu.Label aria-hidden>Use a parameter</Menu.Label>
              {offered.map(({ name }) => (
                <Menu.Item
                  key={name}
                  leftSection={<IconVariable size={15} aria-hidden />}
                  onClick={() => onChange(referenceTo(name))}
                >
                  {name}
                </Menu.Item>
              ))}
            </div>
          )}
        </Menu.Dropdown>
      </Menu>
      {isNaming && (
        <NameParameterDialog
          title="Convert to parameter"
          action="Convert"
          suggestion={String(path.at(-1))}
          onName={convert}
          onClose={() => setNaming(false)}
        />
      )}
    </>
  );
}

/** A way to each parameter that a value holds. */
export function ParameterLinks({ value }: Pick<ControlProps, "value">) {
  const flow = useOptionalFlow();
  const names = parametersIn(itemsOf(value).map(asText).join(" "));
  if (!useSurroundings().design || !flow || names.length === 0) return null;
  return (
    <div className={classes.links}>
      {names.map((parameter) => (
        <UnstyledButton key={parameter} onClick={() => flow.showPane({ kind: "parameters", parameter })}>
          Go to parameter <b>{parameter}</b>
          {flow.check?.unset_parameters.includes(parameter) && " (no value set)"}
          <IconArrowRight size={12} aria-hidden />
        </UnstyledButton>
      ))}
    </div>
  );
}
