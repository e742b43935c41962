import { Anchor, PasswordInput, Switch, Text, Textarea, TextInput } from "@mantine/core";
import { IconEraser, IconLock, IconTrash } from "@tabler/icons-react";
import { useEffect, useRef } from "react";

import type { Schemas } from "../api";
import { asText, useFlow } from "../flow";
import { confirm, IconButton, plural, StatusBadge } from "../ui";
import { isGiven, scalarOf } from "./descriptors";
import { focusWithin } from "./EntryParts";
import classes from "./forms.module.css";
import own from "./parameters.module.css";
import type { Declared } from "./parameters";
import { Problems } from "./Problems";
import { storedPlaceholder } from "./SecretControl";
import { writeOptions } from "./writing";

interface ParameterCardProps {
  declared: Declared;
  stored: Schemas["Parameter"] | undefined;
  /** Typed but not yet applied; null clears the value. */
  pending: string | null | undefined;
  onType: (value: string | null) => void;
  isUnset: boolean;
  isFocused: boolean;
}

function Uses({ uses }: { uses: Schemas["ParameterUse"][] }) {
  const { stages, select, showPane } = useFlow();
  const go = ({ section, name, option }: Schemas["ParameterUse"]) => {
    if (!stages.some((stage) => stage.name === name && `${stage.role}s` === section))
      return showPane({ kind: "settings" });
    select(name);
    showPane({ kind: "stage", option: option.split(".")[0] });
  };
  return (
    <p className={own.uses}>
      {uses.length > 0 ? "Used by" : "Nothing uses it yet."}
      {uses.map((use, index) => (
        <Anchor key={index} component="button" size="xs" onClick={() => go(use)}>
          {[use.name || use.section, use.option].filter(Boolean).join(" › ")}
        </Anchor>
      ))}
    </p>
  );
}

export function ParameterCard({ declared, stored, pending, onType, isUnset, isFocused }: ParameterCardProps) {
  const state = useFlow();
  const { readOnly } = state;
  const { name, options, isSensitive } = declared;
  const card = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isFocused) return;
    card.current?.scrollIntoView({ block: "nearest" });
    focusWithin(card.current);
  }, [isFocused]);

  const write = (changes: typeof options) =>
    writeOptions(state, ["parameters", name], options, { ...options, ...changes });
  const value = pending === undefined ? (stored?.value ?? "") : (pending ?? "");
  // A default stands in the YAML, so that of a sensitive parameter becomes its value.
  const setSensitive = (sensitive: boolean) => {
    const known = value || asText(options.default);
    if (sensitive && known) onType(known);
    write(sensitive ? { sensitive, default: undefined } : { sensitive: undefined });
  };
  const remove = async () => {
    const uses = stored?.used_by.length ?? 0;
    const message = `${uses > 0 ? `It is used in ${plural(uses, "place")}, which will then be in error. ` : ""}Its value may be lost.`;
    const isSafe = uses === 0 && !(stored?.is_set && stored.default === undefined);
    if (isSafe || (await confirm({ title: `Remove ${name}?`, message, action: "Remove" }))) {
      state.setValue(["parameters", name], undefined);
    }
  };
  const input = {
    label: "Value",
    value,
    readOnly,
    onChange: (event: { currentTarget: { value: string } }) => onType(event.currentTarget.value || null),
  };
  const hasSecret = isSensitive && stored?.is_set && pending !== null;

  return (
    <div
      ref={card}
      role="group"
      aria-label={`Parameter ${name}`}
      className={own.parameter}
      data-focused={isFocused || undefined}
    >
      <div className={own.parameterHead}>
        {isSensitive && <IconLock size={14} aria-hidden />}
        <Text ff="monospace" size="sm" fw={600} truncate mr="auto">
          {name}
        </Text>
        {pending !== undefined && <StatusBadge tone="busy">Not applied</StatusBadge>}
        {pending === undefined && isUnset && <StatusBadge tone="warning">No value set</StatusBadge>}
        {!readOnly && hasSecret && (
          <IconButton label={`Clear ${name}`} icon={IconEraser} size="sm" onClick={() => onType(null)} />
        )}
        {!readOnly && <IconButton label={`Remove ${name}`} icon={IconTrash} size="sm" onClick={() => void remove()} />}
      </div>
      {isSensitive ? (
        <PasswordInput {...input} autoComplete="new-password" placeholder={hasSecret ? storedPlaceholder : undefined} />
      ) : (
        <Textarea {...input} autosize maxRows={8} spellCheck={false} placeholder={asText(options.default)} />
      )}
      {stored?.problem && <Problems problems={[{ message: stored.problem, level: "warning" }]} />}
      <div className={classes.pair}>
        <TextInput
          label="Description"
          size="xs"
          value={asText(options.description)}
          readOnly={readOnly}
          onChange={(event) => write({ description: event.currentTarget.value || undefined })}
        />
        {!isSensitive && (
          <Textarea
            label="Default"
            size="xs"
            autosize
            maxRows={4}
            spellCheck={false}
            placeholder={isGiven(options.default) ? "Empty text" : undefined}
            value={asText(options.default)}
            readOnly={readOnly}
            onChange={({ currentTarget }) =>
              write({ default: currentTarget.value ? scalarOf(currentTarget.value) : undefined })
            }
          />
        )}
      </div>
      <div className={own.parameterFoot}>
        {stored && <Uses uses={stored.used_by} />}
        <Switch
          label="Sensitive"
          size="xs"
          checked={isSensitive}
          disabled={readOnly}
          onChange={(event) => setSensitive(event.currentTarget.checked)}
        />
      </div>
    </div>
  );
}
