import { UnstyledButton, VisuallyHidden } from "@mantine/core";

import { useWorkspace } from "../api";
import { formatBytes, formatCount, plural } from "../ui";
import { type Connection, useSessionQueue } from "./api";
import { listQueue } from "./listedQueue";
import classes from "./sessions.module.css";

/** The count of rows that wait on a connector, which opens their list. Only while a test session is active. */
export function QueueBadge(connection: Connection) {
  const { canEdit } = useWorkspace();
  const queue = useSessionQueue(connection);
  if (!queue) return null;
  const { from, to, rows, bytes, full } = queue;
  return (
    <UnstyledButton
      className={classes.badge}
      data-fill={full ? "full" : rows > 0 ? "some" : "none"}
      title={full ? "This queue is full, and holds back what feeds it" : `${plural(rows, "row")} queued`}
      disabled={!canEdit}
      onClick={() => listQueue({ from, to })}
    >
      <VisuallyHidden>{`Queue from ${from} to ${to}:`}</VisuallyHidden>
      {formatCount(rows)}
      <VisuallyHidden>{`${rows === 1 ? "row" : "rows"}${full ? ", full" : ""}`}</VisuallyHidden>
      {rows > 0 && <small>{formatBytes(bytes)}</small>}
    </UnstyledButton>
  );
}
