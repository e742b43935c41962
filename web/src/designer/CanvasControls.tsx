import { ActionIcon, Button } from "@mantine/core";
import { IconFocusCentered, IconMinus, IconPlus, IconRoute, IconSitemap } from "@tabler/icons-react";
import { useReactFlow } from "@xyflow/react";
import { Link } from "react-router";

import { useWorkspace } from "../api";
import { useFlow } from "../flow";
import { EmptyState, IconButton } from "../ui";
import classes from "./Canvas.module.css";
import { anchorAt, useCommands } from "./commands";

export function CanvasControls() {
  const { zoomIn, zoomOut } = useReactFlow();
  const { readOnly } = useFlow();
  const commands = useCommands();
  return (
    <ActionIcon.Group orientation="vertical" className={classes.controls}>
      <IconButton variant="default" icon={IconPlus} label="Zoom in" onClick={() => void zoomIn()} />
      <IconButton variant="default" icon={IconMinus} label="Zoom out" onClick={() => void zoomOut()} />
      <IconButton variant="default" icon={IconFocusCentered} label="Fit to view" onClick={() => commands.fitView?.()} />
      {!readOnly && (
        <IconButton variant="default" icon={IconSitemap} label="Auto-layout" onClick={() => void commands.arrange()} />
      )}
    </ActionIcon.Group>
  );
}

export function EmptyCanvas() {
  const { readOnly } = useFlow();
  const { link } = useWorkspace();
  const commands = useCommands();
  return (
    <div className={classes.empty}>
      {readOnly ? (
        <EmptyState icon={IconRoute} title="This flow has no stages yet" />
      ) : (
        <EmptyState
          icon={IconRoute}
          title="Start with an input"
          description="Drag one here from the ribbon. The plus on its tile then adds steps and an output."
        >
          <Button
            leftSection={<IconPlus size={16} aria-hidden />}
            onClick={({ currentTarget }) =>
              commands.open({ kind: "add", anchor: anchorAt(currentTarget), placement: {}, only: "input" })
            }
          >
            Add an input
          </Button>
          <Button variant="default" component={Link} to={link("gallery")}>
            Browse templates
          </Button>
        </EmptyState>
      )}
    </div>
  );
}
