import { FileButton, NativeSelect, NumberInput, TextInput } from "@mantine/core";
import { IconDownload, IconTestPipe, IconUpload, IconX } from "@tabler/icons-react";
import { useRef, useState } from "react";

import { api, type Schemas, unwrap, useAction } from "../api";
import { Tool } from "../data/Tool";
import { downloadText, formatTime, FormDialog, plural } from "../ui";
import { useDraftCall } from "./usePreview";

export type SampleInfo = Schemas["SampleInfo"];

export function describeSample({ origin, file_name, rows, range }: SampleInfo): string {
  if (origin === "upload") return `${plural(rows, "row")} of ${file_name ?? "an uploaded file"}`;
  if (origin === "reference") return `${plural(rows, "row")} of reference data`;
  return `${plural(rows, "sampled row")}${range?.start ? ` from ${range.start}` : ""}`;
}

/** Where a sample came from, for a place that has already told its size. */
export function describeOrigin(info: SampleInfo | undefined): string | undefined {
  if (info?.origin !== "input") return info?.file_name;
  const when = info.range?.start ? `From ${formatTime(info.range.start)}` : `Sampled at ${formatTime(info.taken_at)}`;
  return info.note ? `${when} · ${info.note}` : when;
}

interface SampleProps {
  input: string;
  /** Called with the input's new sample, or with nothing once an upload is removed. */
  onChange?: (info: SampleInfo | undefined) => void;
}

const methods = [
  { value: "start", label: "By start time and duration" },
  { value: "newest", label: "The newest" },
  { value: "first", label: "The first" },
];

function SampleDialog({ input, onChange, onClose }: SampleProps & { onClose: () => void }) {
  const { params, text, previews } = useDraftCall();
  const [method, setMethod] = useState("start");
  const [start, setStart] = useState(() => new Date(Date.now() - 180_000).toISOString().replace(/\.\d+/, ""));
  const [duration, setDuration] = useState("3m");
  const [rows, setRows] = useState<number | string>(1000);
  const take: Schemas["SampleRange"] =
    method === "start" ? { start, duration } : { from: method === "first" ? "first" : "newest", rows: Number(rows) };
  const sample = useAction(
    () =>
      unwrap(
        api.POST("/api/workspaces/{workspace}/drafts/{draft}/sample", {
          params,
          body: { text, input, take, limit: 0 },
        }),
      ),
    {
      refresh: previews,
      inlineError: true,
      onSuccess: ({ info }) => {
        onChange?.(info);
        onClose();
      },
    },
  );
  return (
    <FormDialog
      title={`Sample ${input}`}
      action="Take sample"
      state={sample}
      onSubmit={sample.mutate}
      onClose={onClose}
    >
      <NativeSelect
        label="Which rows"
        data={methods}
        value={method}
        onChange={(event) => setMethod(event.currentTarget.value)}
      />
      {method === "start" ? (
        <>
          <TextInput
            required
            data-autofocus
            label="Start time"
            description="Messages go by their arrival, and files by their event time."
            value={start}
            onChange={(event) => setStart(event.currentTarget.value)}
          />
          <TextInput
            required
            label="Duration"
            description="Such as 30s, 3m or 1h."
            value={duration}
            onChange={(event) => setDuration(event.currentTarget.value)}
          />
        </>
      ) : (
        <NumberInput
          required
          hideControls
          label="Number of rows"
          min={1}
          max={100_000}
          allowDecimal={false}
          value={rows}
          onChange={setRows}
        />
      )}
    </FormDialog>
  );
}

/** The ways to choose the rows that stand in for an input, and to take them away. For editors. */
export function SampleTools({
  input,
  onChange,
  info,
  reveal,
}: SampleProps & { info: SampleInfo | undefined; reveal: boolean }) {
  const { params, text, previews } = useDraftCall();
  const [isSampling, setSampling] = useState(false);
  const resetPicker = useRef<() => void>(null);
  const uploads = "/api/workspaces/{workspace}/drafts/{draft}/sample/upload";
  const upload = useAction(
    (file: File) =>
      unwrap(
        api.PUT(uploads, {
          params: { ...params, query: { input, name: file.name } },
          body: "",
          bodySerializer: () => file,
          headers: { "Content-Type": "application/octet-stream" },
        }),
      ),
    { refresh: previews, onSuccess: onChange },
  );
  const remove = useAction(() => unwrap(api.DELETE(uploads, { params: { ...params, query: { input } } })), {
    refresh: previews,
    onSuccess: () => onChange?.(undefined),
  });
  const download = useAction(
    () =>
      unwrap(
        api.POST("/api/workspaces/{workspace}/drafts/{draft}/sample/download", {
          params,
          body: { text, input, reveal },
          parseAs: "text",
        }),
      ),
    { onSuccess: (json) => downloadText(`${input}.json`, json, "application/json") },
  );

  return (
    <>
      <Tool icon={IconTestPipe} onClick={() => setSampling(true)}>
        Sample data
      </Tool>
      <FileButton
        resetRef={resetPicker}
        onChange={(file) => {
          if (file) upload.mutate(file, { onSettled: () => resetPicker.current?.() });
        }}
      >
        {(props) => (
          <Tool icon={IconUpload} loading={upload.isPending} {...props}>
            Upload file
          </Tool>
        )}
      </FileButton>
      {info?.origin === "upload" && (
        <Tool icon={IconX} onClick={() => remove.mutate()}>
          Remove upload
        </Tool>
      )}
      <Tool icon={IconDownload} loading={download.isPending} onClick={() => download.mutate()}>
        Download JSON
      </Tool>
      {isSampling && <SampleDialog input={input} onChange={onChange} onClose={() => setSampling(false)} />}
    </>
  );
}
