import { Button, Group, Tooltip } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconFlask, IconPlayerPlayFilled, IconPlayerStopFilled, IconX } from "@tabler/icons-react";
import { useEffect, useRef } from "react";

import { useWorkspace } from "../api";
import { IconButton, StatusBadge } from "../ui";
import { type Session, useEndSession, useSession, useStartSession, useSwitchStages } from "./api";
import { listQueue, useListedQueue } from "./listedQueue";
import { Problems } from "./Problems";
import { QueueDialog } from "./QueueDialog";
import classes from "./sessions.module.css";

function StartSession() {
  const start = useStartSession();
  return (
    <Tooltip label="Run single stages on real data, and look at the rows between them">
      <Button
        variant="default"
        size="xs"
        px={10}
        leftSection={<IconFlask size={15} aria-hidden />}
        loading={start.isPending}
        onClick={() => start.mutate()}
      >
        Start test session
      </Button>
    </Tooltip>
  );
}

function ActiveSession({ session }: { session: Session }) {
  const { canEdit } = useWorkspace();
  const switchStages = useSwitchStages();
  const end = useEndSession();
  const listed = useListedQueue();
  useEffect(() => () => listQueue(undefined), []);
  return (
    <Group role="group" aria-label="Test session" gap={2} wrap="nowrap" className={classes.control}>
      <span role="status" className={classes.status} title={session.started_by && `Started by ${session.started_by}`}>
        <StatusBadge tone="good">Test session active</StatusBadge>
      </span>
      {session.problem && <Problems label="Problems of the test session" problems={[session.problem]} />}
      {canEdit && (
        <>
          <IconButton
            icon={IconPlayerPlayFilled}
            label="Start all stages"
            onClick={() => switchStages.mutate({ running: true })}
          />
          <IconButton
            icon={IconPlayerStopFilled}
            label="Stop all stages"
            onClick={() => switchStages.mutate({ running: false })}
          />
          <IconButton icon={IconX} label="End test session" onClick={() => end.mutate(session)} />
        </>
      )}
      {listed && <QueueDialog connection={listed} onClose={() => listQueue(undefined)} />}
    </Group>
  );
}

/** Starts and ends the draft's test session, and shows its status. It belongs in the designer's header. */
export function SessionControl() {
  const { canEdit } = useWorkspace();
  const session = useSession();
  const { active, ended_because: reason } = session ?? {};
  const wasActive = useRef(false);
  useEffect(() => {
    if (wasActive.current && reason) notifications.show({ title: "The test session has ended", message: reason });
    wasActive.current = Boolean(active);
  }, [active, reason]);

  if (session?.active) return <ActiveSession session={session} />;
  return canEdit && <StartSession />;
}
