import { IconAlertCircle, IconAlertTriangle, IconPlus, IconTool } from "@tabler/icons-react";
import { Handle, type NodeProps, Position } from "@xyflow/react";
import { memo } from "react";

import { StageSwitch } from "../sessions/StageSwitch";
import { anchorAt, useCommands } from "./commands";
import type { TileNode } from "./elements";
import { useAwaitedFocus } from "./focus";
import { bodyHeight, hasPortRows, portHeight, portY } from "./geometry";
import { sourceAt, type Tile, type TileStatus } from "./graph";
import { OwnEvents } from "./OwnEvents";
import { StageIcon } from "./StageIcon";
import classes from "./Tile.module.css";

const statuses = {
  error: { title: "Error", Glyph: IconAlertCircle },
  setup: { title: "Set-up required", Glyph: IconTool },
  warning: { title: "Warning", Glyph: IconAlertTriangle },
};

function Status({ level, message }: TileStatus) {
  const { title, Glyph } = statuses[level];
  return (
    <div className={classes.status} title={message}>
      <Glyph size={13} aria-hidden />
      <strong>{title}</strong>
      {level !== "setup" && <span>{message}</span>}
    </div>
  );
}

function Outlets({ tile, canEdit }: { tile: Tile; canEdit: boolean }) {
  const commands = useCommands();
  const isNamed = hasPortRows(tile);
  return tile.ports.map(({ name, isRead }, index) => (
    <div key={name}>
      {isNamed && (
        <div className={classes.port} style={{ height: portHeight }}>
          {name}
        </div>
      )}
      <Handle
        id={name}
        type="source"
        position={Position.Right}
        isConnectable={canEdit}
        style={{ top: portY(tile, index) }}
      />
      {canEdit && (
        <button
          type="button"
          className={`${classes.plus} nodrag nopan`}
          style={{ top: portY(tile, index) }}
          data-quiet={isRead || undefined}
          aria-label={`Add after ${tile.label}${isNamed ? ` (${name})` : ""}`}
          onClick={(event) => {
            event.stopPropagation();
            const placement = { after: sourceAt(tile.name, name) };
            commands.open({ kind: "add", anchor: anchorAt(event.currentTarget), placement });
          }}
          onKeyDown={(event) => ["Enter", " "].includes(event.key) && event.stopPropagation()}
        >
          <IconPlus size={13} stroke={2.4} aria-hidden />
        </button>
      )}
    </div>
  ));
}

export const TileView = memo(function TileView({ data: { tile }, selected, isConnectable }: NodeProps<TileNode>) {
  useAwaitedFocus(tile.name);
  const { status, glimpse } = tile;
  const hint = status?.level === "setup" ? status.message : undefined;
  return (
    <div className={classes.tile} data-selected={selected || undefined} data-status={status?.level}>
      {tile.role !== "input" && (
        <Handle type="target" position={Position.Left} isConnectable={isConnectable} style={{ top: bodyHeight / 2 }} />
      )}
      <div className={classes.body} style={{ height: bodyHeight }}>
        <div className={classes.head}>
          <StageIcon role={tile.role} type={tile.type} />
          <div className={classes.names}>
            <div title={tile.label}>{tile.label}</div>
            <div>{tile.title}</div>
          </div>
          <OwnEvents>
            <StageSwitch stage={tile.name} />
          </OwnEvents>
        </div>
        {hint ? (
          <div className={classes.setting} title={hint}>
            <span>{hint}</span>
          </div>
        ) : (
          glimpse.slice(0, status ? 1 : 2).map(({ option, value }, index) => (
            <div key={index} className={classes.setting} title={value}>
              <span>{option}</span> {value}
            </div>
          ))
        )}
        {status && <Status {...status} />}
      </div>
      <Outlets tile={tile} canEdit={isConnectable} />
    </div>
  );
});
