const mostSteps = 200;
const coalescingMs = 1500;

/** The texts that undo and redo go through. */
export class History {
  private past: string[] = [];
  private future: string[] = [];
  private lastEdit: { key: string; time: number } | undefined;

  constructor(public text: string) {}

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  /** It joins the last step if that had the same `key` and was a moment ago. */
  record(text: string, key?: string, time = Date.now()): void {
    if (text === this.text) return;
    const joins = this.lastEdit !== undefined && this.lastEdit.key === key && time - this.lastEdit.time < coalescingMs;
    if (!joins) this.past = [...this.past, this.text].slice(-mostSteps);
    this.lastEdit = key === undefined ? undefined : { key, time };
    this.future = [];
    this.text = text;
  }

  undo(): void {
    this.step(this.past, this.future);
  }

  redo(): void {
    this.step(this.future, this.past);
  }

  private step(from: string[], to: string[]): void {
    const text = from.pop();
    if (text === undefined) return;
    to.push(this.text);
    this.text = text;
    this.lastEdit = undefined;
  }
}
