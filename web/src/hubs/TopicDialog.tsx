import { NumberInput, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";

import { api, unwrap, useAction } from "../api";
import { FormDialog } from "../ui";
import { type Topic, useHub } from "./queries";

function sizeText(bytes: number): string {
  const units = { GiB: 2 ** 30, GB: 1e9, MiB: 2 ** 20, MB: 1e6 };
  const [unit, size] = Object.entries(units).find(([, size]) => bytes % size === 0) ?? ["", 1];
  return `${bytes / size}${unit}`;
}

/** Creates a topic, or changes what one keeps. `onClose` gets its name if that was done. */
export function TopicDialog({ topic, onClose }: { topic?: Topic; onClose: (topic?: string) => void }) {
  const { path, key } = useHub();
  const [name, setName] = useInputState("");
  const [partitions, setPartitions] = useInputState<number | string>(1);
  const [retention, setRetention] = useInputState(topic ? (topic.retention ?? "none") : "7d");
  const [maxSize, setMaxSize] = useInputState(topic?.max_size ? sizeText(topic.max_size) : "none");
  const limits = { retention, max_size: maxSize };
  const save = useAction(
    () =>
      unwrap(
        topic
          ? api.PATCH("/api/workspaces/{workspace}/topics/{topic}", {
              params: { path: { ...path, topic: topic.topic } },
              body: limits,
            })
          : api.POST("/api/workspaces/{workspace}/topics", {
              params: { path },
              body: { name: name.trim(), partitions: Number(partitions), ...limits },
            }),
      ),
    { refresh: key, inlineError: true, onSuccess: (saved) => onClose(saved.topic) },
  );
  return (
    <FormDialog
      title={topic ? `Retention of ${topic.topic}` : "New topic"}
      action={topic ? "Save" : "Create"}
      state={save}
      onSubmit={save.mutate}
      onClose={() => onClose()}
    >
      {!topic && (
        <>
          <TextInput
            required
            data-autofocus
            label="Name"
            description="Letters, digits and the signs _ . -"
            value={name}
            onChange={setName}
          />
          <NumberInput
            required
            hideControls
            label="Partitions"
            description="From 1 to 64. This cannot be changed later."
            min={1}
            max={64}
            allowDecimal={false}
            value={partitions}
            onChange={setPartitions}
          />
        </>
      )}
      <TextInput
        required
        label="Retention"
        description="How long messages are kept, such as 12h or 7d, or none."
        value={retention}
        onChange={setRetention}
      />
      <TextInput
        required
        label="Size limit"
        description="Of each partition, such as 500MB, or none."
        value={maxSize}
        onChange={setMaxSize}
      />
    </FormDialog>
  );
}
