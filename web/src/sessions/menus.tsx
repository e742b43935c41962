// What a test session adds to the right-click menus.
import { Menu } from "@mantine/core";
import { IconEraser, IconList, IconPlayerPlay, IconPlayerStop } from "@tabler/icons-react";

import { useWorkspace } from "../api";
import { type Connection, useEmptyQueue, useSessionQueue, useSessionStage, useSwitchStages } from "./api";
import { listQueue } from "./listedQueue";

export function SessionStageItems({ stages }: { stages: string[] }) {
  const { canEdit } = useWorkspace();
  const first = useSessionStage(stages[0] ?? "");
  const switchStages = useSwitchStages();
  if (!first || !canEdit) return null;
  return (
    <>
      {[true, false].map((running) => {
        const Glyph = running ? IconPlayerPlay : IconPlayerStop;
        return (
          <Menu.Item
            key={String(running)}
            leftSection={<Glyph size={15} aria-hidden />}
            disabled={stages.length === 1 && first.running === running}
            onClick={() => switchStages.mutate({ running, stages })}
          >
            {running ? "Start" : "Stop"}
          </Menu.Item>
        );
      })}
      <Menu.Divider />
    </>
  );
}

export function SessionQueueItems(connection: Connection) {
  const { canEdit } = useWorkspace();
  const queue = useSessionQueue(connection);
  const empty = useEmptyQueue();
  if (!queue || !canEdit) return null;
  return (
    <>
      <Menu.Item leftSection={<IconList size={15} aria-hidden />} onClick={() => listQueue(queue)}>
        List queue
      </Menu.Item>
      <Menu.Item
        leftSection={<IconEraser size={15} aria-hidden />}
        disabled={queue.rows === 0}
        onClick={() => empty.mutate(queue)}
      >
        Empty queue…
      </Menu.Item>
      <Menu.Divider />
    </>
  );
}
