import { Button, FileButton, Group, NativeSelect, NumberInput, TextInput, type ButtonProps } from "@mantine/core";
import { IconFolderPlus, IconSparkles, IconUpload } from "@tabler/icons-react";
import { useRef, useState } from "react";
import { api, unwrap, useAction, useWorkspace } from "../api";
import { FormDialog } from "../ui";
import { useAskToReplace, useFilesKey, useUpload } from "./api";

interface MakerProps {
  folder: string;
  /** With the path of what was made. */
  onMade: (path: string) => void;
}

type DialogProps = MakerProps & { onClose: () => void };

/** The buttons that add to a folder. `upload` styles the main one. */
export function FolderActions({ upload: look, ...maker }: MakerProps & { upload?: ButtonProps }) {
  const [Dialog, setDialog] = useState<typeof NewFolderDialog>();
  const upload = useUpload(maker.folder, (entry) => maker.onMade(entry.path));
  const forgetChoice = useRef<() => void>(null);
  return (
    <Group gap="xs" wrap="nowrap">
      <Button
        size={look?.size}
        variant="default"
        leftSection={<IconSparkles size={15} aria-hidden />}
        onClick={() => setDialog(() => SampleDialog)}
      >
        Generate sample data
      </Button>
      <Button
        size={look?.size}
        variant="default"
        leftSection={<IconFolderPlus size={15} aria-hidden />}
        onClick={() => setDialog(() => NewFolderDialog)}
      >
        New folder
      </Button>
      <FileButton
        multiple
        resetRef={forgetChoice}
        inputProps={{ "aria-label": "Files to upload" }}
        onChange={(files) => upload.mutate(files, { onSettled: () => forgetChoice.current?.() })}
      >
        {(opener) => (
          <Button {...opener} {...look} loading={upload.isPending} leftSection={<IconUpload size={15} aria-hidden />}>
            Upload
          </Button>
        )}
      </FileButton>
      {Dialog && <Dialog {...maker} onClose={() => setDialog(undefined)} />}
    </Group>
  );
}

/** Submits a dialog. `make` resolves to nothing if the user thinks better of it. */
function useMaker({ onMade, onClose }: DialogProps, make: () => Promise<{ path: string } | undefined>) {
  const state = useAction(make, {
    refresh: useFilesKey(),
    inlineError: true,
    onSuccess: (made) => {
      if (!made) return;
      onClose();
      onMade(made.path);
    },
  });
  return { state, onClose, onSubmit: () => state.mutate() };
}

function NewFolderDialog(props: DialogProps) {
  const { path } = useWorkspace();
  const [name, setName] = useState("");
  const form = useMaker(props, () =>
    unwrap(
      api.POST("/api/workspaces/{workspace}/files/folders", {
        params: { path },
        body: { path: props.folder + name.trim() },
      }),
    ),
  );
  return (
    <FormDialog title="New folder" action="Create" disabled={!name.trim()} {...form}>
      <TextInput data-autofocus label="Name" value={name} onChange={(event) => setName(event.currentTarget.value)} />
    </FormDialog>
  );
}

const samples = {
  calls: { label: "Phone calls", file: "calls.jsonl" },
  tolls: { label: "Toll booth passages", file: "tolls.jsonl" },
  taxi: { label: "Taxi trips", file: "taxi.csv" },
  products: { label: "Products", file: "products.csv" },
  syslog: { label: "Syslog events", file: "syslog.jsonl" },
};

function SampleDialog(props: DialogProps) {
  const { path } = useWorkspace();
  const [kind, setKind] = useState<keyof typeof samples>("calls");
  const [rows, setRows] = useState<number | string>(1000);
  const [typedName, setName] = useState<string>();
  const name = typedName ?? samples[kind].file;
  const askToReplace = useAskToReplace();
  const form = useMaker(props, async () => {
    const overwrite = await askToReplace(props.folder, name);
    if (overwrite === undefined) return undefined;
    const body = { kind, rows: Number(rows), path: props.folder + name, overwrite };
    return unwrap(api.POST("/api/workspaces/{workspace}/files/samples", { params: { path }, body }));
  });
  return (
    <FormDialog title="Generate sample data" action="Generate" disabled={!name || !rows} {...form}>
      <NativeSelect
        data-autofocus
        label="Kind"
        data={Object.entries(samples).map(([value, { label }]) => ({ value, label }))}
        value={kind}
        onChange={(event) => setKind(event.currentTarget.value as keyof typeof samples)}
      />
      <NumberInput
        label="Rows"
        min={1}
        max={1_000_000}
        step={1000}
        thousandSeparator
        allowDecimal={false}
        value={rows}
        onChange={setRows}
      />
      <TextInput label="File name" value={name} onChange={(event) => setName(event.currentTarget.value)} />
    </FormDialog>
  );
}
