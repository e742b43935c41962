import { cellText } from "./cells";
import { type Change, type JsonRecord, parseRow, typeOf } from "./json";

export interface FieldHint {
  name: string;
  type?: string;
  change?: Change;
}

export interface Column extends FieldHint {
  width: number;
}

const rowsMeasured = 30;
const rowsKept = 2000;
const widestText = 44;

function widthFor(characters: number): number {
  return Math.max(72, Math.ceil(Math.min(characters, widestText) * 7.3) + 34);
}

/** Parses rows as they are asked for, and learns the columns from them. */
export class Table {
  private readonly parsed = new Map<number, JsonRecord>();
  private readonly known = new Set<string>();
  private columns: readonly Column[] = [];

  /** `widths` outlast the table, so that columns keep still while their rows change. */
  constructor(
    private readonly rows: readonly string[],
    hints: readonly FieldHint[],
    private readonly widths: Map<string, number>,
  ) {
    this.add(hints, this.stretch(0, rowsMeasured));
    this.columnsThrough(0, rowsMeasured);
  }

  row(index: number): JsonRecord {
    let row = this.parsed.get(index);
    if (!row) {
      if (this.parsed.size >= rowsKept) this.parsed.clear();
      row = parseRow(this.rows[index] ?? "{}");
      this.parsed.set(index, row);
    }
    return row;
  }

  /** The same array as last time, unless these rows have a new field. */
  columnsThrough(start: number, end: number): readonly Column[] {
    const rows = this.stretch(start, end);
    const fresh = new Set<string>();
    for (const row of rows) for (const name of row.keys()) if (!this.known.has(name)) fresh.add(name);
    if (fresh.size > 0)
      this.add(
        Array.from(fresh, (name) => ({ name })),
        rows,
      );
    return this.columns;
  }

  private stretch(start: number, end: number): JsonRecord[] {
    return Array.from({ length: Math.max(0, Math.min(end, this.rows.length) - start) }, (_, i) => this.row(start + i));
  }

  private add(fields: readonly FieldHint[], rows: JsonRecord[]) {
    const added = fields.map(({ name, type, change }) => {
      const values = rows.map((row) => row.get(name));
      const types = new Set(values.flatMap((value) => (value === undefined || value === null ? [] : typeOf(value))));
      if (types.has("float")) types.delete("int");
      const shownType = type ?? (types.size > 1 ? "mixed" : [...types][0]);
      const lengths = values.map((value) => cellText(value, widestText).text.length);
      const heading = name.length + (shownType?.length ?? 0);
      const width = Math.max(this.widths.get(name) ?? 0, widthFor(Math.max(heading, ...lengths)));
      this.known.add(name);
      this.widths.set(name, width);
      return { name, type: shownType, change, width };
    });
    this.columns = [...this.columns, ...added];
  }
}
