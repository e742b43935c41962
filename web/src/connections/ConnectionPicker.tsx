import { type AutocompleteProps, Group } from "@mantine/core";
import { IconPlus, IconSettings } from "@tabler/icons-react";
import { useState } from "react";

import { useWorkspace } from "../api";
import { useResources } from "../flow/catalog";
import { sameName } from "../flow/values";
import { SuggestingInput } from "../forms/Suggesting";
import { IconButton } from "../ui";
import { ResourceDialog } from "./ResourceDialog";
import type { Kind, Resource } from "./resources";

export interface ConnectionPickerProps extends Omit<AutocompleteProps, "data" | "value" | "onChange" | "type"> {
  kind: Kind;
  /** Offers only what stages of this type can use. */
  type?: string;
  /** The flow's own connections, which come first. */
  own?: string[];
  value: string;
  onChange: (name: string) => void;
}

/** The name of one of the workspace's connections, datasets or registries, with buttons to edit it and to add one. */
export function ConnectionPicker({ kind, type, own = [], value, onChange, ...input }: ConnectionPickerProps) {
  const canEdit = useWorkspace().canEdit && !input.readOnly;
  const offered = (useResources().data ?? []).filter(
    (each) => each.kind === kind && (kind === "registry" || !type || each.type === type),
  );
  const isOwn = own.some((name) => sameName(name, value));
  const chosen = isOwn ? undefined : offered.find(({ name }) => sameName(name, value));
  const [dialog, setDialog] = useState<{ saved?: Resource }>();
  const close = (resource?: Resource) => {
    setDialog(undefined);
    if (resource && resource.name !== value) onChange(resource.name);
  };
  return (
    <Group gap={4} wrap="nowrap" align="flex-end">
      <SuggestingInput
        {...input}
        flex={1}
        placeholder={input.placeholder ?? (offered.length + own.length > 0 ? `Pick a ${kind}` : "None")}
        suggestions={[...own, ...offered.map(({ name }) => name)]}
        value={value}
        onChange={onChange}
      />
      {canEdit && chosen && (
        <IconButton
          label={`Edit ${kind} ${chosen.name}`}
          icon={IconSettings}
          mb={4}
          onClick={() => setDialog({ saved: chosen })}
        />
      )}
      {canEdit && <IconButton label={`New ${kind}`} icon={IconPlus} mb={4} onClick={() => setDialog({})} />}
      {dialog && <ResourceDialog kind={kind} type={type} saved={dialog.saved} onClose={close} />}
    </Group>
  );
}
