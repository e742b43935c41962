import { Table, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconTrash } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { api, unwrap, useAccount, useAction, useWorkspace } from "../api";
import { confirm, FormDialog, IconButton, ListTable, Loaded } from "../ui";
import { Section } from "./Section";

const refresh = ["folders"];

function useFolders() {
  const params = { path: useWorkspace().path };
  const read = () => unwrap(api.GET("/api/workspaces/{workspace}", { params }));
  /** Starts from the list as it is now, so that another owner's change stays. */
  const change = async (edit: (folders: string[]) => string[]) => {
    const folders = edit((await read()).allowed_folders);
    return unwrap(api.PUT("/api/workspaces/{workspace}/allowed-folders", { params, body: { folders } }));
  };
  return { read, change };
}

export function Folders() {
  const { is_owner } = useAccount();
  const { read, change } = useFolders();
  const workspace = useQuery({ queryKey: [...refresh, useWorkspace().name], queryFn: read });
  const remove = useAction((folder: string) => change((all) => all.filter((each) => each !== folder)), { refresh });
  const ask = async (folder: string) => {
    const message = `Flows that use ${folder} will no longer start. Its files stay.`;
    if (await confirm({ title: "Remove this folder?", message, action: "Remove" })) remove.mutate(folder);
  };
  return (
    <Section
      title="Folders"
      description="This workspace's flows read and write only in these folders of the server. An owner can allow more."
      add={is_owner && { label: "Allow a folder", Dialog: NewFolder }}
    >
      <Loaded query={workspace}>
        {({ files_folder, allowed_folders }) => (
          <ListTable label="Folders" columns={["Path", "Use"]}>
            {[files_folder, ...allowed_folders].map((folder, index) => (
              <Table.Tr key={index}>
                <Table.Td ff="monospace" fz="xs" style={{ overflowWrap: "anywhere" }}>
                  {folder}
                </Table.Td>
                <Table.Td w={200}>{index === 0 ? "Relative paths start here" : "Allowed by an owner"}</Table.Td>
                <Table.Td>
                  {is_owner && index > 0 && (
                    <IconButton label={`Remove ${folder}`} icon={IconTrash} onClick={() => ask(folder)} />
                  )}
                </Table.Td>
              </Table.Tr>
            ))}
          </ListTable>
        )}
      </Loaded>
    </Section>
  );
}

function NewFolder({ onClose }: { onClose: () => void }) {
  const { change } = useFolders();
  const [folder, setFolder] = useInputState("");
  const add = useAction(() => change((all) => [...all, folder]), { refresh, inlineError: true, onSuccess: onClose });
  return (
    <FormDialog title="Allow a folder" action="Allow" state={add} onSubmit={add.mutate} onClose={onClose}>
      <TextInput
        label="Path"
        description="Every editor of this workspace can then read and write all that is in it."
        placeholder="/srv/lake"
        required
        data-autofocus
        value={folder}
        onChange={setFolder}
      />
    </FormDialog>
  );
}
