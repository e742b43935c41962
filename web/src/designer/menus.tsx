// The items of the right-click menus.

import { Menu } from "@mantine/core";
import {
  type Icon,
  IconArrowRight,
  IconArrowsUpDown,
  IconClipboard,
  IconCode,
  IconCopy,
  IconCopyPlus,
  IconPencil,
  IconPlus,
  IconSelectAll,
  IconSettings,
  IconSitemap,
  IconSql,
  IconTrash,
} from "@tabler/icons-react";

import { type Point, useFlow } from "../flow";
import { findStage, pathOf } from "../flow/stages";
import { lineOf } from "../flow/text";
import { SessionQueueItems, SessionStageItems } from "../sessions/menus";
import { useCommands } from "./commands";
import type { Connector } from "./graph";

interface ItemProps {
  icon: Icon;
  label: string;
  onClick: () => unknown;
  /** It changes the flow. */
  edits?: boolean;
  danger?: boolean;
}

function Item({ icon: Glyph, label, onClick, edits, danger }: ItemProps) {
  const { readOnly } = useFlow();
  return (
    <Menu.Item
      leftSection={<Glyph size={15} aria-hidden />}
      color={danger ? "red" : undefined}
      disabled={edits && readOnly}
      onClick={onClick}
    >
      {label}
    </Menu.Item>
  );
}

export function StageItems({ stages: names, anchor }: { stages: string[]; anchor?: Point }) {
  const { stages, text, select, showView, showPane } = useFlow();
  const commands = useCommands();
  const only = names.length === 1 ? findStage(stages, names[0]) : undefined;
  const stage = only?.name ?? "";
  const after = commands.firstSource(only?.name);
  const editQuery = () => {
    showView("sql");
    showPane(undefined);
  };
  return (
    <>
      <SessionStageItems stages={names} />
      {only && (
        <>
          {anchor && <Item icon={IconSettings} label="Settings" onClick={() => select(stage)} />}
          {only.type === "sql" && <Item icon={IconSql} label="Open in SQL editor" onClick={editQuery} />}
          {after && anchor && (
            <Item
              edits
              icon={IconPlus}
              label="Add after…"
              onClick={() => commands.open({ kind: "add", anchor, placement: { after } })}
            />
          )}
          {after && (
            <Item
              edits
              icon={IconArrowRight}
              label="Connect to…"
              onClick={() => commands.open({ kind: "connect", stage })}
            />
          )}
          {only.from.length === 2 && commands.scene.graph.tiles.get(stage)?.most === 2 && (
            <Item edits icon={IconArrowsUpDown} label="Swap left and right" onClick={() => commands.swapSides(stage)} />
          )}
          <Item edits icon={IconPencil} label="Rename…" onClick={() => commands.open({ kind: "rename", stage })} />
          <Item icon={IconCode} label="Show in YAML" onClick={() => showView("yaml", lineOf(text, pathOf(only)))} />
          <Menu.Divider />
        </>
      )}
      <Item icon={IconCopy} label="Copy" onClick={() => commands.copyToClipboard(names)} />
      <Item edits icon={IconCopyPlus} label="Duplicate" onClick={() => commands.duplicate(names)} />
      <Item edits danger icon={IconTrash} label="Delete" onClick={() => commands.remove(names)} />
    </>
  );
}

export function ConnectorItems({ connector, anchor }: { connector: Connector; anchor: Point }) {
  const commands = useCommands();
  const insert = () => commands.open({ kind: "add", anchor, placement: { on: connector } });
  return (
    <>
      <SessionQueueItems from={connector.source} to={connector.to} />
      <Item edits icon={IconPlus} label="Insert a step…" onClick={insert} />
      <Item edits danger icon={IconTrash} label="Remove connector" onClick={() => commands.remove([], [connector])} />
    </>
  );
}

export function CanvasItems({ at, anchor }: { at: Point; anchor: Point }) {
  const commands = useCommands();
  return (
    <>
      <Item
        edits
        icon={IconPlus}
        label="Add a stage…"
        onClick={() => commands.open({ kind: "add", anchor, placement: { at } })}
      />
      <Item edits icon={IconClipboard} label="Paste" onClick={() => commands.pasteFromClipboard(at)} />
      <Item icon={IconSelectAll} label="Select all" onClick={() => commands.selectAll()} />
      <Item edits icon={IconSitemap} label="Auto-layout" onClick={() => commands.arrange()} />
    </>
  );
}
