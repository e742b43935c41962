// What the ribbon, menus, keys and pointer can do to the diagram. Each change is one step of the history.

import { createContext, type Dispatch, type SetStateAction, use } from "react";

import type { FlowDocument, FlowState, Point, Role } from "../flow";
import { copyStages, holdsStages, pasteStages } from "../flow/clipboard";
import { addStage, placeStages, removeStages } from "../flow/edits";
import { findStage } from "../flow/stages";
import {
  connect,
  connectionProblem,
  disconnect,
  insertOn,
  type Link,
  type Source,
  swapUpstreams,
} from "../flow/wiring";
import { notifyError } from "../ui";
import { layoutProblem, solveLayout } from "./autoLayout";
import { focusTile } from "./focus";
import { belowAll, freePlace, type Positions, pushedRight, rightOf, snapped } from "./geometry";
import { type Connector, mainPort, sourceAt } from "./graph";
import type { StageType } from "./stageTypes";
import type { Diagram } from "./useDiagram";

/** Where a new stage goes. */
export interface Placement {
  after?: Source;
  on?: Connector;
  at?: Point;
}

/** A menu or dialog over the canvas. `anchor` is in the window's coordinates. */
export type Popup =
  | { kind: "add"; anchor: Point; placement: Placement; only?: Role }
  | { kind: "stages"; anchor: Point; stages: string[] }
  | { kind: "connector"; anchor: Point; connector: Connector }
  | { kind: "canvas"; anchor: Point; at: Point }
  | { kind: "connect" | "rename"; stage: string }
  | { kind: "shortcuts" };

export interface Scene extends Diagram {
  flow: FlowState;
  setPopup: Dispatch<SetStateAction<Popup | undefined>>;
}

/** For browsers that let a menu item neither read nor write the clipboard. */
let lastCopy = "";

export class Commands {
  /** Set by the canvas while it shows. */
  fitView: (() => void) | undefined;

  constructor(public scene: Scene) {}

  open(popup: Popup): void {
    this.scene.setPopup(popup);
  }

  /** Leaves open any other that has taken its place. */
  close(popup: Popup): void {
    this.scene.setPopup((current) => (current === popup ? undefined : current));
  }

  /** The first output of a stage, if it has one. */
  firstSource(name: string | undefined): Source | undefined {
    const tile = name === undefined ? undefined : this.scene.graph.tiles.get(name);
    return tile && tile.role !== "output" ? sourceAt(tile.name, tile.ports[0]?.name ?? mainPort) : undefined;
  }

  add(type: StageType, placement: Placement): void {
    const { graph } = this.scene;
    const on = type.role === "step" && !type.watches ? placement.on : undefined;
    const after = type.role === "input" ? undefined : placement.after;
    const origin = this.scene.positions.get(on?.from ?? after?.stage ?? "");
    let { positions } = this.scene;
    if (on && origin) positions = pushedRight(graph, positions, on.to, rightOf(rightOf(origin)).x);
    let place = origin ? freePlace(graph, positions, rightOf(origin)) : belowAll(graph, positions);
    if (placement.at && !on) place = snapped(placement.at);

    this.change((document) => {
      const wanted = type.role === "step" ? type.name : `${type.name}_${type.role}`;
      const name = addStage(document, type.role, wanted, { type: type.name });
      if (on) insertOn(document, on, name);
      else if (after) connect(document, after, name);
      placeStages(document, [[name, place]]);
      this.show([name]);
    }, positions);
  }

  connectionProblem(source: Source, to: string): string | undefined {
    const { flow, graph } = this.scene;
    const reader = findStage(flow.stages, to);
    return reader && connectionProblem(flow.stages, source, reader, graph.tiles.get(to)?.most);
  }

  connect(source: Source, to: string): void {
    const problem = this.connectionProblem(source, to);
    if (problem) notifyError(problem);
    else this.change((document) => connect(document, source, to, this.scene.graph.tiles.get(to)?.most));
  }

  swapSides(stage: string): void {
    this.change((document) => swapUpstreams(document, stage));
  }

  remove(stages: string[], links: Link[] = []): void {
    if (stages.length + links.length === 0) return;
    this.change((document) => {
      disconnect(document, links);
      removeStages(document, stages);
    });
  }

  move(moved: Positions, coalesce?: string): void {
    const { flow, positions } = this.scene;
    flow.edit((document) => placeStages(document, new Map([...positions, ...moved])), { coalesce });
  }

  async arrange(): Promise<void> {
    try {
      const arranged = await solveLayout(layoutProblem(this.scene.graph));
      this.move(new Map([...arranged].filter(([name]) => this.scene.graph.tiles.has(name))));
      requestAnimationFrame(() => this.fitView?.());
    } catch (error) {
      notifyError(error);
    }
  }

  selectAll(): void {
    this.scene.flow.setSelection([...this.scene.graph.tiles.keys()]);
  }

  asYaml(stages: string[]): string {
    return copyStages(this.scene.flow.text, stages, this.scene.positions);
  }

  async copyToClipboard(stages: string[]): Promise<void> {
    lastCopy = this.asYaml(stages);
    if (isSecureContext) await navigator.clipboard.writeText(lastCopy).catch(notifyError);
  }

  async pasteFromClipboard(at: Point): Promise<void> {
    this.paste(isSecureContext ? await navigator.clipboard.readText().catch(() => lastCopy) : lastCopy, at);
  }

  /** The stages keep their arrangement, and go under all others unless `at` is given. */
  paste(text: string, at?: Point): void {
    if (this.scene.flow.readOnly) return;
    if (!holdsStages(text)) return notifyError("The clipboard holds no stages. Copy tiles, or a flow's YAML.");
    const { graph, positions } = this.scene;
    const corner = at ? snapped(at) : belowAll(graph, positions);
    this.change((document) => {
      const pasted = pasteStages(document, text);
      const placed = [...pasted].flatMap(([name, point]) => (point ? [{ name, ...point }] : []));
      const left = at ? corner.x - Math.min(...placed.map(({ x }) => x)) : 0;
      const top = corner.y - Math.min(...placed.map(({ y }) => y));
      placeStages(
        document,
        placed.map(({ name, x, y }) => [name, { x: x + left, y: y + top }]),
      );
      this.show([...pasted.keys()]);
    });
  }

  duplicate(stages: string[]): void {
    const { graph, positions } = this.scene;
    const only = stages.length === 1 ? positions.get(stages[0] ?? "") : undefined;
    if (stages.length > 0) this.paste(this.asYaml(stages), only && freePlace(graph, positions, only));
  }

  private show(stages: string[]): void {
    const { flow } = this.scene;
    const [first] = stages;
    flow.showView("canvas");
    flow.select(first);
    flow.setSelection(stages);
    if (first !== undefined) focusTile(first);
  }

  /** Writes down where every tile is first, so that none jumps when the wiring changes. */
  private change(edit: (document: FlowDocument) => void, positions = this.scene.positions): void {
    this.scene.flow.edit((document) => {
      placeStages(document, positions);
      edit(document);
    });
  }
}

export const CommandsContext = createContext<Commands | undefined>(undefined);

/** The same object for as long as the draft is open, so using it redraws nothing. */
export function useCommands(): Commands {
  const commands = use(CommandsContext);
  if (!commands) throw new Error("useCommands() works only inside the designer");
  return commands;
}

/** Under an element, for a popup. */
export function anchorAt(element: Element): Point {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left, y: bottom };
}
