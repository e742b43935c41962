import { Textarea, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";

import { api, unwrap, useAction } from "../api";
import { FormDialog, notifySuccess, plural } from "../ui";
import { useHub } from "./queries";

export function SendDialog({ topic, onClose }: { topic: string; onClose: () => void }) {
  const hub = useHub();
  const [events, setEvents] = useInputState("");
  const [key, setKey] = useInputState("");
  const send = useAction(
    () =>
      unwrap(
        api.POST("/api/workspaces/{workspace}/topics/{topic}/events", {
          params: { path: { ...hub.path, topic }, query: { key: key || undefined } },
          body: events,
          bodySerializer: (text) => text,
          headers: { "Content-Type": "application/x-ndjson" },
        }),
      ),
    {
      refresh: hub.key,
      inlineError: true,
      onSuccess: (sent) => {
        notifySuccess(`Sent ${plural(sent.events, "event")} to ${topic}`);
        onClose();
      },
    },
  );
  return (
    <FormDialog
      size="lg"
      title={`Send events to ${topic}`}
      action="Send"
      state={send}
      onSubmit={send.mutate}
      onClose={onClose}
    >
      <Textarea
        required
        data-autofocus
        label="Events"
        description="One JSON object, an array of them, or one on each line."
        placeholder='{"device": "a1", "temperature": 21.5}'
        rows={10}
        spellCheck={false}
        styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
        value={events}
        onChange={setEvents}
      />
      <TextInput
        label="Partition key"
        description="Events with the same key stay in order."
        value={key}
        onChange={setKey}
      />
    </FormDialog>
  );
}
