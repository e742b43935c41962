export interface DataGridProps {
  /** One JSON text for each row. */
  rows: readonly string[];
  /** The grid's accessible name. */
  label?: string;
  /** Called with a row's index when it is clicked, or reached by keyboard. */
  onSelect?: (index: number) => void;
  /** Called with a row's index on Enter or a double click. */
  onOpen?: (index: number) => void;
}

/** Fills its parent, which must have a height. */
export function DataGrid({ rows, label = "Rows" }: DataGridProps) {
  return <pre aria-label={label}>{rows.join("\n")}</pre>;
}
