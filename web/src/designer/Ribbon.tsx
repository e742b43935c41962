import { Button, Divider, Menu, noop } from "@mantine/core";
import { IconChevronDown, IconDeviceFloppy } from "@tabler/icons-react";
import { Fragment, useState } from "react";

import { useWorkspace } from "../api";
import { useFlow } from "../flow";
import { StartButton } from "../jobs/StartButton";
import { useCommands } from "./commands";
import classes from "./Designer.module.css";
import { StageChoice } from "./StageChoice";
import { StageIcon } from "./StageIcon";
import { groupTypes, type StageGroup, type StageType, summaryOf, typeKey } from "./stageTypes";

/** The data of a drag from the ribbon, which is a `typeKey`. */
export const stageDragFormat = "application/x-penstock-stage";

function GroupMenu({ title, role, types }: StageGroup) {
  const { readOnly, selected } = useFlow();
  const commands = useCommands();
  // Once a stage is chosen, the focus belongs to its tile.
  const [state, setState] = useState<"closed" | "open" | "dragging" | "chosen">("closed");
  return (
    <Menu
      opened={state === "open" || state === "dragging"}
      onChange={(opened) => setState(opened ? "open" : "closed")}
      returnFocus={state !== "chosen"}
      closeOnItemClick={false}
      position="bottom-start"
      width={340}
      transitionProps={{ duration: 0 }}
    >
      <Menu.Target>
        <Button
          variant="subtle"
          color="gray"
          size="compact-sm"
          className={classes.group}
          data-role={role}
          title={title}
          disabled={readOnly}
          leftSection={<StageIcon role={role} type={types[0]?.name ?? ""} size={20} />}
          rightSection={<IconChevronDown size={12} aria-hidden />}
        >
          {title}
        </Button>
      </Menu.Target>
      <Menu.Dropdown className={classes.groupMenu} data-dragging={state === "dragging" || undefined}>
        {types.map((type) => (
          <Menu.Item
            key={type.name}
            title={summaryOf(type)}
            draggable
            // An item's own handler would cancel the drag.
            onMouseDown={noop}
            onClick={() => {
              setState("chosen");
              commands.add(type, { after: commands.firstSource(selected) });
            }}
            onDragStart={({ dataTransfer }) => dataTransfer.setData(stageDragFormat, typeKey(type))}
            onDrag={() => setState("dragging")}
            onDragEnd={() => setState("chosen")}
          >
            <StageChoice type={type} />
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

/** A click adds a stage after the selected one, and a drag wherever it is dropped. */
export function Ribbon({ types }: { types: StageType[] }) {
  const { save } = useFlow();
  const { canEdit } = useWorkspace();
  const groups = groupTypes(types);
  return (
    <div role="group" aria-label="Ribbon" className={classes.ribbon}>
      <div className={classes.groups}>
        {groups.map((group, index) => (
          <Fragment key={group.title}>
            {index > 0 && group.role !== groups[index - 1]?.role && <Divider orientation="vertical" mx={4} my={4} />}
            <GroupMenu {...group} />
          </Fragment>
        ))}
      </div>
      {canEdit && (
        <Button
          variant="default"
          size="xs"
          leftSection={<IconDeviceFloppy size={15} aria-hidden />}
          onClick={() => void save()}
        >
          Save
        </Button>
      )}
      <StartButton />
    </div>
  );
}
