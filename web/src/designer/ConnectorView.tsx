import { ActionIcon } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import { BaseEdge, EdgeLabelRenderer, type EdgeProps, getBezierPath } from "@xyflow/react";
import { memo } from "react";

import { QueueBadge } from "../sessions/QueueBadge";
import { IconButton } from "../ui";
import classes from "./Canvas.module.css";
import { anchorAt, useCommands } from "./commands";
import type { ConnectorEdge } from "./elements";
import { OwnEvents } from "./OwnEvents";

export const ConnectorView = memo(function ConnectorView(edge: EdgeProps<ConnectorEdge>) {
  const commands = useCommands();
  if (!edge.data) return null;
  const { connector, readOnly } = edge.data;
  const [path, x, y] = getBezierPath(edge);
  return (
    <>
      <BaseEdge path={path} interactionWidth={24} strokeDasharray={connector.carriesRejects ? "5 4" : undefined} />
      <path className={classes.arrow} d={`M${edge.targetX},${edge.targetY}l-7,-4v8z`} />
      <EdgeLabelRenderer>
        <OwnEvents className={classes.connectorLabel} style={{ left: x, top: y }}>
          {edge.selected && !readOnly && (
            <ActionIcon.Group className={classes.connectorActions}>
              <IconButton
                variant="default"
                icon={IconPlus}
                label="Insert a step"
                onClick={({ currentTarget }) =>
                  commands.open({ kind: "add", anchor: anchorAt(currentTarget), placement: { on: connector } })
                }
              />
              <IconButton
                variant="default"
                icon={IconTrash}
                label="Remove connector"
                onClick={() => commands.remove([], [connector])}
              />
            </ActionIcon.Group>
          )}
          <QueueBadge from={connector.source} to={connector.to} />
          {connector.note && <span className={classes.note}>{connector.note}</span>}
        </OwnEvents>
      </EdgeLabelRenderer>
    </>
  );
});
