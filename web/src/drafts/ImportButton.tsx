import { Button, FileButton } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useRef } from "react";
import { useNavigate } from "react-router";
import { useAction, useWorkspace } from "../api";
import { formatBytes } from "../ui";
import { draftsKey, useCreateDraft } from "./NameDialog";

const largest = 8 * 2 ** 20;

async function readText(file: File): Promise<string> {
  if (file.size > largest) throw new Error(`${file.name} is larger than a flow may be, ${formatBytes(largest)}`);
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text, as a flow file is`);
  }
}

/** Makes a draft from a flow file, whose text it keeps exactly. */
export function ImportButton() {
  const { link } = useWorkspace();
  const navigate = useNavigate();
  const create = useCreateDraft();
  const reset = useRef<() => void>(null);
  const upload = useAction(
    async (file: File) => create(file.name.replace(/(?<=.)(\.flow)?\.ya?ml$/i, "").slice(0, 200), await readText(file)),
    { refresh: draftsKey, onSuccess: ({ id }) => navigate(link(`drafts/${id}`)) },
  );
  const choose = (file: File | null) => file && upload.mutate(file, { onSettled: () => reset.current?.() });
  return (
    <FileButton accept=".yaml,.yml" resetRef={reset} onChange={choose} inputProps={{ "aria-label": "Flow file" }}>
      {(props) => (
        <Button
          {...props}
          variant="default"
          loading={upload.isPending}
          leftSection={<IconUpload size={16} aria-hidden />}
        >
          Import YAML
        </Button>
      )}
    </FileButton>
  );
}
