import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type CSSProperties,
  type KeyboardEvent,
  type MouseEvent,
  useCallback,
  useEffect,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";

import classes from "./data.module.css";
import { GridRow, type RowMarks } from "./GridRow";
import { plainText } from "./json";
import { type FieldHint, Table } from "./table";

export interface GridViewProps {
  /** One JSON text for each row. */
  rows: readonly string[];
  /** The grid's accessible name. */
  label: string;
  /** The first columns. Any other field gets one when a row that has it comes into view. */
  fields?: readonly FieldHint[];
  marksOf?: (index: number) => RowMarks;
  /** A column to scroll to, whenever this or the grid's width changes. */
  notable?: string;
  /** It is kept in view. */
  selected: number | undefined;
  /** Called with a row's index when it is clicked, or reached by keyboard. */
  onSelect: (index: number) => void;
  /** Called with a row's index on Enter or a double click. */
  onOpen?: (index: number) => void;
}

const rowHeight = 28;
const noFields: FieldHint[] = [];
const sizeOfRow = () => rowHeight;

/** How many rows and columns a key moves the cursor by. */
function moveFor({ key, ctrlKey, metaKey }: KeyboardEvent, page: number): [number, number] | undefined {
  const far = ctrlKey || metaKey;
  const moves: Record<string, [number, number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [far ? -Infinity : 0, -Infinity],
    End: [far ? Infinity : 0, Infinity],
  };
  return moves[key];
}

const clamp = (index: number, count: number) => Math.max(0, Math.min(index, count - 1));

/** The bare grid. Only the cells in view exist, and only their rows are parsed. */
export function GridView({
  rows,
  label,
  fields = noFields,
  marksOf,
  notable,
  selected,
  onSelect,
  onOpen,
}: GridViewProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const cursorId = useId();
  const [widths] = useState(() => new Map<string, number>());
  const [cursor, setCursor] = useState(0);
  const table = useMemo(() => new Table(rows, fields, widths), [rows, fields, widths]);
  const numberWidth = 32 + 7 * String(rows.length).length;

  const down = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: sizeOfRow,
    paddingStart: rowHeight,
    scrollPaddingStart: rowHeight,
    overscan: 6,
    useFlushSync: false,
  });
  const rowsInView = down.getVirtualItems();
  const firstRow = rowsInView[0]?.index ?? 0;
  const columns = table.columnsThrough(firstRow, firstRow + rowsInView.length);

  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => columns[index]?.width ?? 0,
    // A new function makes it measure again.
    getItemKey: useCallback((index: number) => columns[index]?.name ?? index, [columns]),
    paddingStart: numberWidth,
    scrollPaddingStart: numberWidth,
    overscan: 3,
    useFlushSync: false,
  });
  const places = across.getVirtualItems();
  const columnsInView = useMemo(
    () => places.flatMap(({ index, start }) => (columns[index] ? [{ ...columns[index], index, start }] : [])),
    [places, columns],
  );

  useEffect(() => {
    if (selected !== undefined) down.scrollToIndex(selected);
  }, [down, selected]);

  const notableIndex = columns.findIndex(({ name }) => name === notable);
  const gridWidth = across.scrollRect?.width;
  useEffect(() => {
    if (notableIndex >= 0) across.scrollToIndex(notableIndex, { align: "center" });
  }, [across, notableIndex, gridWidth]);

  function onKeyDown(event: KeyboardEvent) {
    const move = moveFor(event, Math.floor((scroller.current?.clientHeight ?? 0) / rowHeight) - 1);
    if (rows.length === 0) return;
    if (move) {
      const row = clamp((selected ?? (move[0] === 1 ? -1 : 0)) + move[0], rows.length);
      const column = clamp(cursor + move[1], columns.length);
      setCursor(column);
      across.scrollToIndex(column);
      down.scrollToIndex(row);
      onSelect(row);
    } else if (event.key === "Enter") {
      onSelect(selected ?? 0);
      onOpen?.(selected ?? 0);
    } else if (event.key === "c" && (event.ctrlKey || event.metaKey) && selected !== undefined) {
      const value = table.row(selected).get(columns[cursor]?.name ?? "");
      if (value === undefined || !isSecureContext || getSelection()?.isCollapsed === false) return;
      void navigator.clipboard.writeText(plainText(value));
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  const onRow = (act: ((index: number) => void) | undefined) => (event: MouseEvent) => {
    const { dataset } = event.target as HTMLElement;
    const row = (event.target as HTMLElement).closest<HTMLElement>("[data-row]");
    if (dataset.column) setCursor(Number(dataset.column));
    if (row) act?.(Number(row.dataset.row));
  };

  // A row that scrolls out hands its elements to one that scrolls in.
  const slots = Math.ceil(rowsInView.length / 4) * 4;
  const cursorIsInView =
    rowsInView.some(({ index }) => index === selected) && places.some(({ index }) => index === cursor);
  return (
    <div
      ref={scroller}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-readonly
      aria-rowcount={rows.length + 1}
      aria-colcount={columns.length + 1}
      aria-activedescendant={cursorIsInView ? cursorId : undefined}
      className={classes.grid}
      style={{ "--row-height": `${rowHeight}px`, "--number-width": `${numberWidth}px` } as CSSProperties}
      onKeyDown={onKeyDown}
      onClick={onRow(onSelect)}
      onDoubleClick={onRow(onOpen)}
    >
      <div
        role="rowgroup"
        className={classes.sheet}
        style={{ height: down.getTotalSize(), width: across.getTotalSize() }}
      >
        <div role="row" aria-rowindex={1} className={classes.head}>
          <div role="columnheader" aria-colindex={1} aria-label="Row" className={classes.number}>
            #
          </div>
          {columnsInView.map(({ name, type, change, index, start, width }) => (
            <div
              key={name}
              role="columnheader"
              aria-colindex={index + 2}
              aria-label={name}
              title={[name, type, change].filter(Boolean).join(", ")}
              className={classes.cell}
              data-change={change}
              style={{ left: start, width }}
            >
              {name} <span className={classes.type}>{type}</span>
            </div>
          ))}
        </div>
        {rowsInView.map(({ index, start }) => (
          <GridRow
            key={index % slots}
            index={index}
            top={start}
            row={table.row(index)}
            columns={columnsInView}
            marksOf={marksOf}
            cursor={index === selected ? cursor : undefined}
            cursorId={cursorId}
          />
        ))}
      </div>
    </div>
  );
}
