import { Group } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { useSearchParams } from "react-router";
import { useWorkspace } from "../api";
import { IconButton, Page, Panel } from "../ui";
import { useDeleteEntry, type Entry } from "./api";
import { FolderActions } from "./dialogs";
import { DownloadButton } from "./DownloadButton";
import { FilePreview } from "./FilePreview";
import { FolderView } from "./FolderView";
import { folderOf } from "./paths";

export function FilesPage() {
  const { canEdit } = useWorkspace();
  const [search, setSearch] = useSearchParams();
  const path = search.get("path") ?? "";
  const folder = folderOf(path);
  const open = (next: string) => setSearch(next ? { path: next } : {});
  const remove = useDeleteEntry((entry) => entry.path === path && open(folder));

  const actions = (entry: Entry) => (
    <>
      {entry.kind !== "folder" && <DownloadButton path={entry.path} />}
      <IconButton label={`Delete ${entry.name}`} icon={IconTrash} onClick={() => remove.mutate(entry)} />
    </>
  );

  return (
    <Page
      fill
      title="Files"
      description={
        canEdit
          ? "What flows read and write. A flow's relative paths start here."
          : "What flows read and write. Only editors can open files."
      }
      actions={canEdit && <FolderActions folder={folder} onMade={open} />}
    >
      <Group flex={1} mih={0} align="stretch" wrap="nowrap">
        <Panel flex={2} miw={440}>
          <FolderView
            key={folder}
            folder={folder}
            selected={path}
            onOpen={open}
            actions={canEdit ? actions : undefined}
          />
        </Panel>
        {canEdit && path !== folder && (
          <Panel flex={3} miw={0}>
            <FilePreview key={path} path={path} onClose={() => open(folder)} />
          </Panel>
        )}
      </Group>
    </Page>
  );
}
