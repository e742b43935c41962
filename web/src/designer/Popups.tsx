import { Menu, Popover } from "@mantine/core";
import { useEffect, useState } from "react";

import type { Point } from "../flow";
import { type Popup, useCommands } from "./commands";
import { ConnectDialog, RenameDialog, ShortcutsDialog } from "./dialogs";
import { CanvasItems, ConnectorItems, StageItems } from "./menus";
import { StagePicker } from "./StagePicker";
import type { StageType } from "./stageTypes";

const floating = {
  opened: true,
  position: "bottom-start",
  offset: 4,
  shadow: "md",
  hideDetached: false,
  middlewares: { flip: true, shift: { crossAxis: true, padding: 8 } },
  // The canvas keeps `mousedown` to itself.
  clickOutsideEvents: ["pointerdown"] as string[],
} as const;

function anchorStyle({ x, y }: Point) {
  return { position: "fixed", left: x, top: y, width: 0, height: 0, padding: 0, border: 0 } as const;
}

function fits({ placement: { on, after }, only }: Extract<Popup, { kind: "add" }>, type: StageType): boolean {
  if (on) return type.role === "step" && !type.watches;
  return after ? type.role !== "input" : (only ?? type.role) === type.role;
}

/** Gives the focus back to where it was, unless something has taken it. */
function useReturnFocus() {
  const [opener] = useState(document.activeElement);
  useEffect(
    () => () => {
      if (document.activeElement !== document.body) return;
      if (opener instanceof HTMLElement || opener instanceof SVGElement) opener.focus({ preventScroll: true });
    },
    [opener],
  );
}

export function OpenPopup({ popup, types }: { popup: Popup; types: StageType[] }) {
  const commands = useCommands();
  const close = () => commands.close(popup);
  useReturnFocus();
  switch (popup.kind) {
    case "shortcuts":
      return <ShortcutsDialog onClose={close} />;
    case "connect":
      return <ConnectDialog stage={popup.stage} onClose={close} />;
    case "rename":
      return <RenameDialog stage={popup.stage} onClose={close} />;
    case "add":
      return (
        <Popover {...floating} width={340} trapFocus withRoles={false} onDismiss={close}>
          <Popover.Target>
            <div style={anchorStyle(popup.anchor)} />
          </Popover.Target>
          <Popover.Dropdown
            role="dialog"
            aria-label="Add a stage"
            p={6}
            onKeyDown={({ key }) => key === "Escape" && close()}
          >
            <StagePicker
              types={types.filter((type) => fits(popup, type))}
              onPick={(type) => {
                close();
                commands.add(type, popup.placement);
              }}
            />
          </Popover.Dropdown>
        </Popover>
      );
    default:
      return (
        <Menu {...floating} width={200} onChange={close}>
          <Menu.Target>
            <button type="button" aria-label="Actions" tabIndex={-1} style={anchorStyle(popup.anchor)} />
          </Menu.Target>
          <Menu.Dropdown onContextMenu={(event) => event.preventDefault()}>
            {popup.kind === "stages" && <StageItems {...popup} />}
            {popup.kind === "connector" && <ConnectorItems {...popup} />}
            {popup.kind === "canvas" && <CanvasItems {...popup} />}
          </Menu.Dropdown>
        </Menu>
      );
  }
}
