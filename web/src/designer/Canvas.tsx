import "@xyflow/react/dist/base.css";

import {
  Background,
  type NodeChangeset,
  type OnConnectEnd,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
} from "@xyflow/react";
import { type DragEvent, type MouseEvent, useMemo, useRef, useState } from "react";

import { type Point, useFlow } from "../flow";
import { Loading } from "../ui";
import classes from "./Canvas.module.css";
import { CanvasControls, EmptyCanvas } from "./CanvasControls";
import { type Placement, useCommands } from "./commands";
import { ConnectorView } from "./ConnectorView";
import { connectorEdge, hitOf, type TileNode, tileNode, useUnchanged, withSelection } from "./elements";
import { bodyHeight, grid, type Positions, tileWidth } from "./geometry";
import { mainPort, sourceAt } from "./graph";
import { stageDragFormat } from "./Ribbon";
import { useCanvasKeys } from "./shortcuts";
import { type StageType, typeKey } from "./stageTypes";
import { TileView } from "./TileView";
import type { Diagram } from "./useDiagram";
import { useViewport, zoomRange } from "./useViewport";

const nodeTypes = { tile: TileView };
const edgeTypes = { connector: ConnectorView };
const snapGrid: [number, number] = [grid, grid];
const multiSelectionKeys = ["Control", "Meta", "Shift"];
const startViewport = { x: 56, y: 96, zoom: 1 };
const nothingMoved: Positions = new Map();

interface CanvasProps {
  diagram: Diagram;
  types: StageType[];
}

function acceptStage(event: DragEvent) {
  if (event.dataTransfer.types.includes(stageDragFormat)) event.preventDefault();
}

export function Canvas(props: CanvasProps) {
  if (props.diagram.isPending) return <Loading />;
  return (
    <ReactFlowProvider>
      <Surface {...props} />
    </ReactFlowProvider>
  );
}

function Surface({ diagram, types }: CanvasProps) {
  const { graph, positions } = diagram;
  const { readOnly, selection, setSelection, select } = useFlow();
  const commands = useCommands();
  const { screenToFlowPosition } = useReactFlow();
  const box = useRef<HTMLElement>(null);
  const [dragged, setDragged] = useState(nothingMoved);
  const [selectedEdges, setSelectedEdges] = useState<string[]>([]);
  useViewport(box, diagram);
  useCanvasKeys(box, {
    connectors: graph.connectors.filter(({ id }) => selectedEdges.includes(id)),
    clearConnectors: () => setSelectedEdges([]),
  });

  const nodes = useUnchanged(
    useMemo(
      () =>
        [...graph.tiles].map(([name, tile]) =>
          tileNode(tile, dragged.get(name) ?? positions.get(name) ?? startViewport, selection.includes(name)),
        ),
      [graph, positions, dragged, selection],
    ),
  );
  const edges = useUnchanged(
    useMemo(
      () => graph.connectors.map((each) => connectorEdge(each, selectedEdges.includes(each.id), readOnly)),
      [graph, selectedEdges, readOnly],
    ),
  );

  function onNodesChange(changes: NodeChangeset<TileNode>) {
    const selections = changes.getByType("select");
    if (selections.length > 0) setSelection((names) => withSelection(names, selections));
    const moves = changes.getByType("position");
    if (moves.length === 0) return;
    const moved = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position] as const] : [])));
    if (moves.some(({ dragging }) => dragging)) return setDragged(moved);
    commands.move(moved, dragged === nothingMoved ? "arrow keys" : undefined);
    setDragged(nothingMoved);
  }

  function cornerFor(pointer: Point): Point {
    const { x, y } = screenToFlowPosition(pointer);
    return { x: x - tileWidth / 2, y: y - bodyHeight / 2 };
  }

  /** A connector may be let go anywhere on a tile, or on the bare canvas to add a stage there. */
  const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    if (isValid || !fromHandle || !pointer) return;
    const anchor = { x: pointer.clientX, y: pointer.clientY };
    const element = document.elementFromPoint(anchor.x, anchor.y);
    const { tile } = hitOf(element);
    if (tile === fromHandle.nodeId || !box.current?.contains(element)) return;
    if (fromHandle.type === "target") {
      const source = commands.firstSource(tile);
      if (source) commands.connect(source, fromHandle.nodeId);
      return;
    }
    const after = sourceAt(fromHandle.nodeId, fromHandle.id ?? mainPort);
    const at = { ...cornerFor(anchor), x: screenToFlowPosition(anchor).x };
    if (tile === undefined) commands.open({ kind: "add", anchor, placement: { after, at } });
    else commands.connect(after, tile);
  };

  function onDrop(event: DragEvent) {
    const type = types.find((each) => typeKey(each) === event.dataTransfer.getData(stageDragFormat));
    if (!type) return;
    event.preventDefault();
    const { tile, connector } = hitOf(event.target);
    const placement: Placement =
      tile === undefined
        ? {
            at: cornerFor({ x: event.clientX, y: event.clientY }),
            on: graph.connectors.find(({ id }) => id === connector),
          }
        : { after: commands.firstSource(tile) };
    commands.add(type, placement);
  }

  function onContextMenu(event: MouseEvent) {
    event.preventDefault();
    const anchor = { x: event.clientX, y: event.clientY };
    const hit = hitOf(event.target);
    const connector = graph.connectors.find(({ id }) => id === hit.connector);
    const isOnSelection = event.target instanceof Element && event.target.closest(".react-flow__nodesselection");
    if (isOnSelection || (hit.tile !== undefined && selection.includes(hit.tile))) {
      commands.open({ kind: "stages", anchor, stages: selection });
    } else if (hit.tile !== undefined) {
      setSelection([hit.tile]);
      commands.open({ kind: "stages", anchor, stages: [hit.tile] });
    } else if (connector) {
      commands.open({ kind: "connector", anchor, connector });
    } else {
      commands.open({ kind: "canvas", anchor, at: screenToFlowPosition(anchor) });
    }
  }

  return (
    <section
      ref={box}
      aria-label="Canvas"
      tabIndex={-1}
      className={classes.canvas}
      onContextMenu={onContextMenu}
      onDragEnter={acceptStage}
      onDragOver={acceptStage}
      onDrop={onDrop}
    >
      <ReactFlow
        {...{ nodes, edges, nodeTypes, edgeTypes, snapGrid, onNodesChange, onConnectEnd }}
        onEdgesChange={(changes) => setSelectedEdges((ids) => withSelection(ids, changes.getByType("select")))}
        onConnect={({ source, sourceHandle, target }) =>
          commands.connect(sourceAt(source, sourceHandle ?? mainPort), target)
        }
        onNodeClick={({ ctrlKey, metaKey, shiftKey }, { id }) => !(ctrlKey || metaKey || shiftKey) && select(id)}
        nodesDraggable={!readOnly}
        nodesConnectable={!readOnly}
        selectNodesOnDrag={false}
        elevateEdgesOnSelect={false}
        nodeDragThreshold={3}
        connectionRadius={28}
        snapToGrid
        deleteKeyCode={null}
        panActivationKeyCode={null}
        multiSelectionKeyCode={multiSelectionKeys}
        zoomOnDoubleClick={false}
        minZoom={zoomRange.min}
        maxZoom={zoomRange.max}
        defaultViewport={startViewport}
      >
        <Background gap={grid * 3} size={1.5} />
      </ReactFlow>
      {nodes.length === 0 ? <EmptyCanvas /> : <CanvasControls />}
    </section>
  );
}
