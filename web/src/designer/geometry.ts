// Tiles' sizes, which follow from the flow alone, and finding room for them.

import type { Point } from "../flow";
import { type Graph, mainPort, type Tile } from "./graph";

export const tileWidth = 208;
export const bodyHeight = 88;
export const portHeight = 24;
export const gap = { x: 80, y: 32 };
export const grid = 8;

export type Positions = Map<string, Point>;

/** Named outputs each get a row under the tile's body. */
export function hasPortRows({ ports }: Tile): boolean {
  return ports.some(({ name }) => name !== mainPort);
}

export function tileHeight(tile: Tile | undefined): number {
  return bodyHeight + (tile && hasPortRows(tile) ? tile.ports.length * portHeight : 0);
}

/** From the tile's top. */
export function portY(tile: Tile, index: number): number {
  return hasPortRows(tile) ? bodyHeight + (index + 0.5) * portHeight : bodyHeight / 2;
}

export function snapped({ x, y }: Point): Point {
  return { x: Math.round(x / grid) * grid, y: Math.round(y / grid) * grid };
}

export function rightOf({ x, y }: Point): Point {
  return { x: x + tileWidth + gap.x, y };
}

/** At the left edge, under every tile. */
export function belowAll(graph: Graph, positions: Positions): Point {
  if (positions.size === 0) return { x: 0, y: 0 };
  const bottoms = [...positions].map(([name, { y }]) => y + tileHeight(graph.tiles.get(name)));
  return { x: Math.min(...[...positions.values()].map(({ x }) => x)), y: Math.max(...bottoms) + gap.y };
}

/** `wanted`, or the first place under it where a tile covers no other. */
export function freePlace(graph: Graph, positions: Positions, wanted: Point): Point {
  const column = [...positions].filter(([, { x }]) => Math.abs(x - wanted.x) < tileWidth + grid);
  let { y } = wanted;
  for (const [name, other] of column.sort(([, first], [, second]) => first.y - second.y)) {
    const bottom = other.y + tileHeight(graph.tiles.get(name));
    if (y < bottom + grid && other.y < y + bodyHeight + grid) y = bottom + gap.y;
  }
  return { x: wanted.x, y };
}

/** A position for every tile: those that `known` lacks go to the right of what they read. */
export function completePositions(graph: Graph, known: Positions): Positions {
  const positions = new Map([...known].filter(([name]) => graph.tiles.has(name)));
  for (const name of graph.tiles.keys()) {
    if (positions.has(name)) continue;
    const origin = graph.connectors.find(({ from, to }) => to === name && positions.has(from));
    const beside = origin && positions.get(origin.from);
    positions.set(name, beside ? freePlace(graph, positions, rightOf(beside)) : belowAll(graph, positions));
  }
  return positions;
}

/** Moves a tile, and all that follows it, so far right that it starts no sooner than `x`. */
export function pushedRight(graph: Graph, positions: Positions, name: string, x: number): Positions {
  const shift = Math.max(0, x - (positions.get(name)?.x ?? x));
  const moved = new Set([name]);
  for (const each of moved) {
    for (const { from, to } of graph.connectors) if (from === each) moved.add(to);
  }
  return new Map([...positions].map(([each, at]) => [each, moved.has(each) ? { x: at.x + shift, y: at.y } : at]));
}
