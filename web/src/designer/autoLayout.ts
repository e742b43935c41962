import type { ELK, ElkNode } from "elkjs/lib/elk-api";
import workerUrl from "elkjs/lib/elk-worker.min.js?url";

import { bodyHeight, gap, portY, type Positions, tileHeight, tileWidth } from "./geometry";
import type { Graph } from "./graph";

let engine: ELK | undefined;

/** All that a layout depends on, in the engine's terms. */
export function layoutProblem({ tiles, connectors }: Graph): ElkNode {
  const portId = (...parts: string[]) => JSON.stringify(parts);
  return {
    id: ".",
    layoutOptions: {
      "elk.algorithm": "layered",
      "elk.padding": "[top=0,left=0,bottom=0,right=0]",
      "elk.edgeRouting": "POLYLINE",
      "elk.separateConnectedComponents": "false",
      "elk.spacing.nodeNode": String(gap.y),
      "elk.layered.spacing.nodeNodeBetweenLayers": String(gap.x),
      "elk.layered.considerModelOrder.strategy": "NODES_AND_EDGES",
    },
    children: [...tiles.values()].map((tile) => ({
      id: tile.name,
      width: tileWidth,
      height: tileHeight(tile),
      layoutOptions: { "elk.portConstraints": "FIXED_POS" },
      ports: [
        { id: portId(tile.name), x: 0, y: bodyHeight / 2, layoutOptions: { "elk.port.side": "WEST" } },
        ...tile.ports.map(({ name }, index) => ({
          id: portId(tile.name, name),
          x: tileWidth,
          y: portY(tile, index),
          layoutOptions: { "elk.port.side": "EAST" },
        })),
      ],
    })),
    edges: connectors.map(({ id, from, port, to }) => ({ id, sources: [portId(from, port)], targets: [portId(to)] })),
  };
}

/** The engine is large, so it loads on first use, and into a worker. */
export async function solveLayout(problem: ElkNode): Promise<Positions> {
  const { default: Engine } = await import("elkjs/lib/elk-api");
  engine ??= new Engine({ workerUrl });
  const { children = [] } = await engine.layout(problem);
  return new Map(children.map(({ id, x = 0, y = 0 }) => [id, { x: Math.round(x), y: Math.round(y) }]));
}
