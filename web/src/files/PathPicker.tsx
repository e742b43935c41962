import { Button, Group, Modal, TextInput, type TextInputProps } from "@mantine/core";
import { IconFolderOpen } from "@tabler/icons-react";
import { useState } from "react";
import { useWorkspace } from "../api";
import { IconButton, Panel } from "../ui";
import { useRoots } from "./api";
import { FolderActions } from "./dialogs";
import { FolderView } from "./FolderView";
import { folderOf } from "./paths";

export interface PathPickerProps extends Omit<TextInputProps, "value" | "onChange"> {
  value: string;
  onChange: (path: string) => void;
  /** What may be picked; by default either. A folder's path ends in a slash. */
  pick?: "file" | "folder";
  /** The folder that the path starts at, if not the workspace's own: that of a connection, say. */
  base?: string;
}

/** A path that is typed, or picked from the workspace's files. */
export function PathPicker({ value, onChange, pick, base, ...input }: PathPickerProps) {
  const [isBrowsing, setBrowsing] = useState(false);
  const roots = useRoots().data ?? [];
  const start = base ? base.replace(/^\.(\/|$)/, "").replace(/([^/])$/, "$1/") : "";

  /** The value as far as it names a place that can be shown: up to a parameter, a field or a wildcard. */
  function typedPlace(): string {
    const path = value.startsWith("/") ? value : start + value.replace(/^\.\//, "");
    const plain = path.replace(/[^/]*[{*?[].*/s, "");
    const isWithin = !plain.startsWith("/") || roots.some((root) => root.path && plain.startsWith(root.path));
    return isWithin && !plain.split("/").includes("..") ? plain : "";
  }

  function choose(path: string) {
    setBrowsing(false);
    const up = path.startsWith("/") ? "" : start.replace(/[^/]+/g, "..");
    onChange((path.startsWith(start) ? path.slice(start.length) : up + path) || "./");
  }

  return (
    <>
      <TextInput
        spellCheck={false}
        autoComplete="off"
        rightSection={
          <IconButton
            label="Browse files"
            icon={IconFolderOpen}
            size="sm"
            disabled={input.disabled || input.readOnly}
            onClick={() => setBrowsing(true)}
          />
        }
        {...input}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      />
      {isBrowsing && (
        <PickDialog pick={pick} from={typedPlace()} onChoose={choose} onClose={() => setBrowsing(false)} />
      )}
    </>
  );
}

interface PickDialogProps extends Pick<PathPickerProps, "pick"> {
  from: string;
  onChoose: (path: string) => void;
  onClose: () => void;
}

function PickDialog({ pick, from, onChoose, onClose }: PickDialogProps) {
  const { canEdit } = useWorkspace();
  const [folder, setFolder] = useState(folderOf(from));
  const open = (path: string) => (path === folderOf(path) ? setFolder(path) : pick !== "folder" && onChoose(path));
  return (
    <Modal opened size={760} title={`Choose a ${pick ?? "file or folder"}`} onClose={onClose}>
      <Panel h={380}>
        <FolderView key={folder} folder={folder} selected={from} onOpen={open} />
      </Panel>
      <Group mt="md" gap="xs">
        {canEdit && <FolderActions folder={folder} onMade={open} upload={{ variant: "default" }} />}
        {pick !== "file" && (
          <Button ml="auto" onClick={() => onChoose(folder)}>
            Use this folder
          </Button>
        )}
      </Group>
    </Modal>
  );
}
