import { ActionIcon, Tooltip } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useWorkspace } from "../api";
import { nameOf } from "./paths";

export function DownloadButton({ path }: { path: string }) {
  const { name } = useWorkspace();
  const address = `/api/workspaces/${encodeURIComponent(name)}/files/content?${new URLSearchParams({ path })}`;
  return (
    <Tooltip label="Download">
      <ActionIcon component="a" href={address} download aria-label={`Download ${nameOf(path)}`}>
        <IconDownload size={16} aria-hidden />
      </ActionIcon>
    </Tooltip>
  );
}
