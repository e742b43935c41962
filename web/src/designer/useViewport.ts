import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { type RefObject, useEffect, useEffectEvent } from "react";

import { useFlow } from "../flow";
import { useCommands } from "./commands";
import { tileHeight, tileWidth } from "./geometry";
import type { Diagram } from "./useDiagram";

export const zoomRange = { min: 0.1, max: 1.75 };
const margin = 56;

/** How far to pan so that a stretch lies within `room`. */
function overhang(start: number, length: number, room: number): number {
  return Math.max(margin - start, Math.min(0, room - margin - start - length));
}

/** Fits the flow into view at first, and later any stage that is selected from elsewhere. */
export function useViewport(box: RefObject<HTMLElement | null>, { graph, positions }: Diagram) {
  const { revealed, selection } = useFlow();
  const commands = useCommands();
  const canvas = useReactFlow();

  const reveal = useEffectEvent((name: string) => {
    const position = positions.get(name);
    if (!position || !box.current || !selection.includes(name)) return;
    const { x, y, zoom } = canvas.getViewport();
    const right = overhang(x + position.x * zoom, tileWidth * zoom, box.current.clientWidth);
    const down = overhang(y + position.y * zoom, tileHeight(graph.tiles.get(name)) * zoom, box.current.clientHeight);
    if (right !== 0 || down !== 0) void canvas.setViewport({ x: x + right, y: y + down, zoom });
  });
  const isReady = canvas.viewportInitialized;
  const isEmpty = positions.size === 0;

  const fit = (leastZoom = zoomRange.min) => {
    if (!box.current || isEmpty) return;
    const { clientWidth: width, clientHeight: height } = box.current;
    const bounds = canvas.getNodesBounds(canvas.getNodes());
    const padding = { x: `${margin}px`, y: "20px" } as const;
    const { y, zoom } = getViewportForBounds(bounds, width, height, leastZoom, 1, padding);
    // It starts at the left, which leaves room for the side pane, and at the top if it is too tall.
    void canvas.setViewport({ x: margin - bounds.x * zoom, y: Math.max(y, 20 - bounds.y * zoom), zoom });
  };
  const fitLegibly = useEffectEvent(() => fit(0.6));

  useEffect(() => {
    if (isReady) fitLegibly();
  }, [isReady]);
  useEffect(() => {
    if (isReady && revealed) reveal(revealed.stage);
  }, [isReady, revealed]);
  useEffect(() => {
    commands.fitView = () => fit();
    return () => void (commands.fitView = undefined);
  });
}
