import type { Schemas } from "../api";
import type { RowMarks } from "../data/GridRow";
import { type Change, changeOf, parseRow } from "../data/json";
import type { FieldHint } from "../data/table";

type RowSet = Schemas["RowSet"];

/** How the rows before a stage relate to those after it. Rows that cannot be told apart are left unpaired. */
export class Pairing {
  readonly sources = new Map<number, number>();
  /** The first row that each row before became. */
  readonly results = new Map<number, number>();
  private readonly doubtful = new Set<string>();

  constructor(
    private readonly before: RowSet,
    private readonly after: RowSet,
  ) {
    const earlier = Map.groupBy(before.rows.keys(), (index) => before.rows[index]?.position ?? "");
    const later = Map.groupBy(after.rows.keys(), (index) => after.rows[index]?.position ?? "");
    for (const [position, results] of later) {
      const sources = earlier.get(position) ?? [];
      const inOrder = sources.length === results.length;
      const byText = Map.groupBy(sources.length > 1 ? sources.toReversed() : [], (index) => before.rows[index]?.json);
      results.forEach((result, nth) => {
        const same = byText.get(after.rows[result]?.json)?.pop();
        const source = sources.length === 1 ? sources[0] : (same ?? (inOrder ? sources[nth] : undefined));
        if (source === undefined) {
          this.doubtful.add(position);
          return;
        }
        this.sources.set(result, source);
        if (!this.results.has(source)) this.results.set(source, result);
      });
    }
  }

  readonly marksBefore = (index: number): RowMarks => {
    const result = this.results.get(index);
    if (result !== undefined) return this.changes(index, result, "added");
    // A row that is not listed afterwards may only be past the end of the list.
    const allAreListed = this.after.rows.length === this.after.count;
    return allAreListed && !this.doubtful.has(this.before.rows[index]?.position ?? "") ? "removed" : undefined;
  };

  readonly marksAfter = (index: number): RowMarks => {
    const source = this.sources.get(index);
    return source === undefined ? undefined : this.changes(source, index, "removed");
  };

  private changes(source: number, result: number, except: Change): RowMarks {
    const texts = [this.before.rows[source]?.json ?? "{}", this.after.rows[result]?.json ?? "{}"] as const;
    if (texts[0] === texts[1]) return undefined;
    const [before, after] = [parseRow(texts[0]), parseRow(texts[1])];
    const changes = new Map<string, Change>();
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const change = changeOf(before.get(name), after.get(name));
      if (change && change !== except) changes.set(name, change);
    }
    return changes;
  }
}

/** A set's fields, with `change` on those that none of the others has. */
export function markedFields(set: RowSet, others: RowSet[], change: Change): FieldHint[] {
  const known = new Set(others.flatMap((other) => other.fields.map(({ name }) => name)));
  return set.fields.map(({ name, type }) => ({
    name,
    type,
    change: known.size > 0 && !known.has(name) ? change : undefined,
  }));
}

/** The first field that is marked itself, or else in one of the first rows. */
export function firstMarked(
  fields: FieldHint[],
  marksOf: ((index: number) => RowMarks) | undefined,
): string | undefined {
  const marks = Array.from({ length: 20 }, (_, index) => marksOf?.(index));
  const isMarked = (name: string) => marks.some((ofRow) => typeof ofRow === "object" && ofRow.has(name));
  return (fields.find(({ change }) => change) ?? fields.find(({ name }) => isMarked(name)))?.name;
}
