import { Button, Group, Modal, Stack } from "@mantine/core";

import { useWorkspace } from "../api";
import { CopyField } from "../ui";
import { connectionOf } from "./queries";

/** `secret` is that of a key which has just been made. */
export function ConnectionDialog({ topic, secret, onClose }: { topic: string; secret?: string; onClose: () => void }) {
  const { url, command } = connectionOf(useWorkspace().name, topic, secret);
  return (
    <Modal opened size="lg" title={`Send to ${topic}`} closeOnClickOutside={!secret} onClose={onClose}>
      <Stack>
        {secret && <CopyField label="Key" description="Copy it now: it is never shown again." value={secret} />}
        <CopyField label="URL" description="POST one JSON object, an array of them, or JSON Lines." value={url} />
        <CopyField
          label="Command"
          description={secret ? undefined : "First set PENSTOCK_KEY to one of this topic's keys."}
          value={command}
        />
        <Group justify="flex-end">
          <Button onClick={onClose}>Done</Button>
        </Group>
      </Stack>
    </Modal>
  );
}
