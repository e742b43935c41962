import { Anchor, Table, Text, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { accountKey, api, unwrap, useAccount, useAction, useWorkspace } from "../api";
import { workspaceLink } from "../app/workspaces";
import { FormDialog, IconButton, ListTable } from "../ui";
import { Section } from "./Section";

export function Workspaces() {
  const { workspaces } = useAccount();
  const current = useWorkspace().name;
  const [doomed, setDoomed] = useState<string>();
  return (
    <Section
      title="Workspaces"
      description="Each has its own members, drafts, jobs, connections, hub and files. To delete the current one, switch to another first."
      add={{ label: "New workspace", Dialog: NewWorkspace }}
    >
      <ListTable label="Workspaces" columns={["Name"]}>
        {workspaces.map(({ name }) => (
          <Table.Tr key={name} h={45}>
            <Table.Td>
              <Anchor component={Link} to={workspaceLink(name, "settings?tab=workspace")} size="sm" fw={550}>
                {name}
              </Anchor>
            </Table.Td>
            <Table.Td>
              {name !== current && (
                <IconButton label={`Delete ${name}`} icon={IconTrash} onClick={() => setDoomed(name)} />
              )}
            </Table.Td>
          </Table.Tr>
        ))}
      </ListTable>
      {doomed && <DeleteWorkspace workspace={doomed} onClose={() => setDoomed(undefined)} />}
    </Section>
  );
}

function NewWorkspace({ onClose }: { onClose: () => void }) {
  const [name, setName] = useInputState("");
  const create = useAction(() => unwrap(api.POST("/api/workspaces", { body: { name } })), {
    refresh: accountKey,
    inlineError: true,
    onSuccess: onClose,
  });
  return (
    <FormDialog title="New workspace" action="Create" state={create} onSubmit={create.mutate} onClose={onClose}>
      <TextInput
        label="Name"
        description="Small letters, digits and hyphens"
        required
        data-autofocus
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}

function DeleteWorkspace({ workspace, onClose }: { workspace: string; onClose: () => void }) {
  const [typed, setTyped] = useInputState("");
  const params = { path: { workspace } };
  const remove = useAction(() => unwrap(api.DELETE("/api/workspaces/{workspace}", { params })), {
    refresh: accountKey,
    inlineError: true,
    onSuccess: onClose,
  });
  return (
    <FormDialog
      title={`Delete ${workspace}?`}
      action="Delete"
      danger
      disabled={typed !== workspace}
      state={remove}
      onSubmit={remove.mutate}
      onClose={onClose}
    >
      <Text size="sm">Its jobs stop, and its drafts, connections, hub and own files are deleted for good.</Text>
      <TextInput label="Type its name to confirm" data-autofocus value={typed} onChange={setTyped} />
    </FormDialog>
  );
}
