import type { VirtualItem } from "@tanstack/react-virtual";
import { memo } from "react";

import { cellText } from "./cells";
import classes from "./data.module.css";
import type { Change, JsonRecord } from "./json";
import type { Column } from "./table";

/** What became of a whole row, or of each of its fields. */
export type RowMarks = Change | ReadonlyMap<string, Change> | undefined;

export type PlacedColumn = Column & Pick<VirtualItem, "index" | "start">;

interface GridRowProps {
  index: number;
  top: number;
  row: JsonRecord;
  columns: readonly PlacedColumn[];
  marksOf: ((index: number) => RowMarks) | undefined;
  /** The column with the cursor, if this is the selected row. */
  cursor: number | undefined;
  cursorId: string;
}

export const GridRow = memo(function GridRow({ index, top, row, columns, marksOf, cursor, cursorId }: GridRowProps) {
  const marks = marksOf?.(index);
  const ofRow = typeof marks === "string" ? marks : undefined;
  return (
    <div
      role="row"
      aria-rowindex={index + 2}
      aria-selected={cursor !== undefined}
      className={classes.row}
      data-row={index}
      data-change={ofRow}
      style={{ top }}
    >
      <div role="rowheader" aria-colindex={1} className={classes.number} data-change={ofRow} title={ofRow}>
        {index + 1}
      </div>
      {columns.map((column) => {
        const { text, kind } = cellText(row.get(column.name), 200);
        const change = typeof marks === "object" ? marks.get(column.name) : undefined;
        return (
          <div
            key={column.name}
            id={cursor === column.index ? cursorId : undefined}
            role="gridcell"
            aria-colindex={column.index + 2}
            aria-label={kind === "missing" ? "missing" : undefined}
            title={change ?? (text.length > 20 ? text : undefined)}
            className={classes.cell}
            data-column={column.index}
            data-kind={kind}
            data-change={change}
            style={{ left: column.start, width: column.width }}
          >
            {text}
          </div>
        );
      })}
    </div>
  );
});
