// The diagram as React Flow's nodes and edges.

import { type Edge, type Node, Position } from "@xyflow/react";
import { useMemo, useRef } from "react";

import type { Point } from "../flow";
import { sameValue } from "../flow/values";
import { bodyHeight, portY, tileHeight, tileWidth } from "./geometry";
import type { Connector, Tile } from "./graph";

export type TileNode = Node<{ tile: Tile }, "tile">;
export type ConnectorEdge = Edge<{ connector: Connector; readOnly: boolean }, "connector">;

const handleSize = 10;

function handleAt(x: number, y: number) {
  return { x: x - handleSize / 2, y: y - handleSize / 2, width: handleSize, height: handleSize };
}

/** Sizes and handles are given, so nothing waits to be measured. */
export function tileNode(tile: Tile, position: Point, selected: boolean): TileNode {
  const size = { width: tileWidth, height: tileHeight(tile) };
  const outlets = tile.ports.map(({ name }, index) => ({
    ...{ id: name, type: "source" as const, position: Position.Right },
    ...handleAt(tileWidth, portY(tile, index)),
  }));
  const inlet = { type: "target" as const, position: Position.Left, ...handleAt(0, bodyHeight / 2) };
  const domAttributes = { "aria-roledescription": "stage", "aria-current": selected, "data-tile": tile.name };
  return {
    ...{ id: tile.name, type: "tile", data: { tile }, position, selected, ...size, measured: size, domAttributes },
    handles: tile.role === "input" ? outlets : [inlet, ...outlets],
    ariaLabel: tile.label,
  };
}

export function connectorEdge(connector: Connector, selected: boolean, readOnly: boolean): ConnectorEdge {
  const { id, from, port, to, label } = connector;
  const domAttributes = { "aria-roledescription": "connector", "data-connector": id };
  return {
    ...{ id, type: "connector", source: from, sourceHandle: port, target: to, selected, domAttributes },
    data: { connector, readOnly },
    ariaLabel: `Connector from ${label}`,
  };
}

/** Swaps each element for its equal from the last render, which React Flow then leaves alone. */
export function useUnchanged<Element extends { id: string }>(elements: Element[]): Element[] {
  const last = useRef(new Map<string, Element>());
  return useMemo(() => {
    const kept = elements.map((element) => {
      const old = last.current.get(element.id);
      return old && sameValue(old, element) ? old : element;
    });
    last.current = new Map(kept.map((element) => [element.id, element]));
    return kept;
  }, [elements]);
}

export function withSelection(ids: string[], changes: { id: string; selected: boolean }[]): string[] {
  const selection = new Set(ids);
  for (const { id, selected } of changes) selection[selected ? "add" : "delete"](id);
  return [...selection];
}

/** The tile or connector that an element of the page belongs to. */
export function hitOf(target: EventTarget | null): { tile?: string; connector?: string } {
  const element = target instanceof Element ? target.closest<HTMLElement>("[data-tile], [data-connector]") : null;
  return { tile: element?.dataset.tile, connector: element?.dataset.connector };
}
