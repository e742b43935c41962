import { History } from "./history";
import { readStages } from "./stages";
import { editText, parseFlow, type SyntaxProblem } from "./text";
import type { EditOptions, FlowDocument, Options, Stage } from "./types";
import { sameValue } from "./values";
import { followRoutes } from "./wiring";

export interface Revision {
  text: string;
  revision: number;
}

/** Where a draft is kept. */
export interface DraftStorage {
  /** Gives what was stored, which may differ from what was sent, or "stale" if the revision is not the newest. */
  save: (draft: Revision) => Promise<Revision | "stale">;
  load: () => Promise<Revision>;
}

export type SaveState =
  { kind: "saved" | "unsaved" | "saving" } | { kind: "failed"; error: unknown } | { kind: "conflict" };

export interface EditorSnapshot {
  text: string;
  /** Of the last text that parsed. */
  flow: Options;
  stages: Stage[];
  syntaxProblem: SyntaxProblem | undefined;
  canUndo: boolean;
  canRedo: boolean;
  saveState: SaveState;
}

/** Typing waits longer, as a save may rewrite the very password that is being typed. */
const saveDelaysMs = { edit: 600, typing: 2000, retry: 5000 };

/** A draft while it is open: its text, its history and its saving. */
export class DraftEditor {
  snapshot: EditorSnapshot;
  private readonly history: History;
  private readonly listeners = new Set<() => void>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private saving: Promise<boolean> | undefined;
  /** Sent without an answer, so the server may or may not have it. */
  private unconfirmed: string | undefined;
  private isClosed = false;

  constructor(
    private saved: Revision,
    private readonly storage: DraftStorage,
    private readonly mayEdit: boolean,
  ) {
    this.history = new History(saved.text);
    const blank = { text: "", flow: {}, stages: [], syntaxProblem: undefined, canUndo: false, canRedo: false };
    this.snapshot = { ...blank, saveState: { kind: "saved" } };
    this.publish(this.snapshot.saveState);
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    this.isClosed = false;
    return () => {
      this.listeners.delete(listener);
      this.isClosed = this.listeners.size === 0;
    };
  };

  edit = (change: (document: FlowDocument) => void, options?: EditOptions): void => {
    this.update(() => {
      const text = editText(this.history.text, (document) => {
        change(document);
        followRoutes(document, this.snapshot.stages);
      });
      this.history.record(text, options?.coalesce);
    });
  };

  /** Takes any text, whether or not it parses. */
  type = (text: string): void => {
    this.update(() => {
      this.history.record(text, "text");
    }, saveDelaysMs.typing);
  };

  undo = (): void => {
    this.update(this.history.undo.bind(this.history));
  };

  redo = (): void => {
    this.update(this.history.redo.bind(this.history));
  };

  /** Says whether the server has every edit, those made while this ran included. */
  save = (): Promise<boolean> => {
    clearTimeout(this.timer);
    this.saving ??= this.saveAll().finally(() => (this.saving = undefined));
    return this.saving;
  };

  /** Saves, and gives the revision that has this editor's text. Someone else's newer one is a conflict. */
  saveAsNewest = async (): Promise<number | undefined> => {
    if (!(await this.save())) return undefined;
    const mine = this.saved;
    const newest = await this.storage.load();
    if (this.saving || this.saved !== mine) return this.saveAsNewest();
    if (newest.text === mine.text) return newest.revision;
    this.publish({ kind: "conflict" });
    return undefined;
  };

  /** Ends a conflict in the other editor's favour. Undo brings this one's text back. */
  loadTheirs = async (): Promise<void> => {
    this.saved = await this.storage.load();
    this.unconfirmed = undefined;
    this.history.record(this.saved.text);
    this.publish({ kind: "saved" });
  };

  private get isDirty(): boolean {
    return this.history.text !== this.saved.text || this.unconfirmed !== undefined;
  }

  private update(change: () => void, delayMs = saveDelaysMs.edit): void {
    if (!this.mayEdit) return;
    change();
    if (this.history.text === this.snapshot.text) return;
    const { saveState } = this.snapshot;
    const isSettled = saveState.kind === "saved" || saveState.kind === "unsaved";
    this.publish(isSettled ? { kind: this.isDirty ? "unsaved" : "saved" } : saveState);
    this.saveAfter(delayMs);
  }

  private saveAfter(delayMs: number): void {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => void this.save(), delayMs);
  }

  private async saveAll(): Promise<boolean> {
    try {
      while (this.snapshot.saveState.kind !== "conflict") {
        if (!this.isDirty) {
          this.publish({ kind: "saved" });
          return true;
        }
        // A failure stays on show while it is retried.
        if (this.snapshot.saveState.kind !== "failed") this.publish({ kind: "saving" });
        await this.saveOnce();
      }
    } catch (error) {
      this.publish({ kind: "failed", error });
      this.saveAfter(saveDelaysMs.retry);
    }
    return false;
  }

  private async saveOnce(): Promise<void> {
    const { text } = this.history;
    const earlier = this.unconfirmed;
    this.unconfirmed ??= text;
    const stored = await this.storage.save({ text, revision: this.saved.revision });
    if (stored === "stale") {
      // A newer revision is no conflict if its text is one of this editor's own.
      const theirs = await this.storage.load();
      if ([this.saved.text, earlier, text].includes(theirs.text)) this.saved = theirs;
      else this.publish({ kind: "conflict" });
    } else {
      this.saved = stored;
      if (this.history.text === text) this.history.text = stored.text;
    }
    this.unconfirmed = undefined;
  }

  private publish(saveState: SaveState): void {
    const { text, canUndo, canRedo } = this.history;
    this.snapshot = {
      ...this.snapshot,
      ...(text !== this.snapshot.text && this.read(text)),
      canUndo,
      canRedo,
      saveState,
    };
    for (const listener of this.listeners) listener();
  }

  private read(text: string): Partial<EditorSnapshot> {
    const parsed = parseFlow(text);
    if (parsed.problem) return { text, syntaxProblem: parsed.problem };
    const known = new Map(this.snapshot.stages.map((stage) => [stage.name, stage]));
    const stages = readStages(parsed.flow).map((stage) => {
      const old = known.get(stage.name);
      return old && sameValue(old, stage) ? old : stage;
    });
    return { text, flow: parsed.flow, stages, syntaxProblem: undefined };
  }
}
