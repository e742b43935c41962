import { type ReactNode, useState } from "react";

import { plural } from "../ui";
import classes from "./data.module.css";
import { GridView, type GridViewProps } from "./GridView";
import { RecordViewer } from "./RecordViewer";
import { DetailsTool } from "./Tool";

export interface DataGridProps extends Pick<GridViewProps, "rows" | "fields" | "marksOf"> {
  /** The grid's accessible name. */
  label?: string;
  /** Called with a row's index when it is clicked, or reached by keyboard. */
  onSelect?: (index: number) => void;
  /** Called with a row's index on Enter or a double click, in place of showing the grid's own details. */
  onOpen?: (index: number) => void;
  /** A row's details, if they are more than the row. */
  details?: (index: number) => ReactNode;
  /** Stands beneath the grid, in place of the number of rows. */
  summary?: ReactNode;
}

/** Fills its parent, which must have a height. */
export function DataGrid({ label = "Rows", onSelect, onOpen, details, summary, ...grid }: DataGridProps) {
  const [chosen, setChosen] = useState<number>();
  const [showsDetails, setShowsDetails] = useState(false);
  const count = grid.rows.length;
  const selected = chosen !== undefined && chosen < count ? chosen : undefined;
  const detailed = selected ?? 0;
  const text = grid.rows[detailed];
  return (
    <div className={classes.stack}>
      <div className={classes.beside}>
        <GridView
          {...grid}
          label={label}
          selected={selected}
          onSelect={(index) => {
            setChosen(index);
            onSelect?.(index);
          }}
          onOpen={onOpen ?? (() => setShowsDetails(true))}
        />
        {showsDetails && text !== undefined && (
          <div className={classes.details}>
            {details?.(detailed) ?? <RecordViewer content={text} label="Record details" />}
          </div>
        )}
      </div>
      <div className={classes.foot}>
        <span>{summary ?? plural(count, "row")}</span>
        {!onOpen && count > 0 && <DetailsTool shown={showsDetails} onChange={setShowsDetails} />}
      </div>
    </div>
  );
}
