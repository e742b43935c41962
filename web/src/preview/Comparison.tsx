import { useMemo, useState } from "react";

import data from "../data/data.module.css";
import { FieldTree } from "../data/FieldTree";
import type { RowMarks } from "../data/GridRow";
import { GridView } from "../data/GridView";
import { parseRow } from "../data/json";
import { RecordViewer } from "../data/RecordViewer";
import type { FieldHint } from "../data/table";
import { sameName } from "../flow/values";
import { firstMarked, markedFields, Pairing } from "./pairing";
import classes from "./preview.module.css";
import { describeCount, IfRows, type RowSet, SetChoice } from "./RowSets";
import type { Preview } from "./usePreview";

interface ComparisonProps {
  preview: Preview;
  /** Follows the number of rows after. */
  note?: string;
  /** The column to scroll to if none is marked, as none is while the rows before are withheld. */
  notable?: string;
  showsBefore: boolean;
  showsDetails: boolean;
  onOpenDetails: () => void;
  onReveal: () => void;
}

function gridOf(set: RowSet | undefined, fields: FieldHint[] = [], marksOf?: (index: number) => RowMarks) {
  return { rows: set?.rows.map(({ json }) => json) ?? [], fields, marksOf, notable: firstMarked(fields, marksOf) };
}

function showFirstChange(details: HTMLElement | null) {
  details?.querySelector("[data-change]")?.scrollIntoView({ block: "nearest" });
}

const emptySample = "Refresh once the input has data, or upload a file as its sample.";

/** A stage's rows before and after. Choosing a row on one side chooses what it came from, or became, on the other. */
export function Comparison(props: ComparisonProps) {
  const { preview, note, notable, showsBefore, showsDetails, onOpenDetails, onReveal } = props;
  const [input, setInput] = useState<string>();
  const [output, setOutput] = useState<string>();
  const [chosen, setChosen] = useState<{ side: "before" | "after"; index: number }>();
  const before = preview.before.find(({ name }) => name === input) ?? preview.before[0];
  const after = preview.after.find(({ name }) => name === output) ?? preview.after[0];

  const { pairing, left, right } = useMemo(() => {
    const pairs = preview.pairs_rows && preview.before.length === 1 && before && after && !after.withheld;
    const pairing = pairs ? new Pairing(before, after) : undefined;
    return {
      pairing,
      left: gridOf(before, before && markedFields(before, after ? [after] : [], "removed"), pairing?.marksBefore),
      right: gridOf(after, after && markedFields(after, preview.before, "added"), pairing?.marksAfter),
    };
  }, [preview, before, after]);

  const choice = chosen && chosen.index < (chosen.side === "before" ? left : right).rows.length ? chosen : undefined;
  const { side, index } = choice ?? { side: right.rows.length > 0 ? "after" : "before", index: 0 };
  const beforeIndex = side === "before" ? index : pairing?.sources.get(index);
  const afterIndex = side === "after" ? index : pairing?.results.get(index);
  const [first, second] = [left.rows[beforeIndex ?? -1], right.rows[afterIndex ?? -1]].filter(
    (text) => text !== undefined,
  );

  return (
    <div className={data.stack}>
      <div className={data.beside}>
        {showsBefore && before && (
          <div className={classes.side}>
            <div className={classes.caption}>
              <b>Before</b>
              <SetChoice label="Input" sets={preview.before} chosen={before} onChange={setInput} />
              {describeCount(before)}
            </div>
            <IfRows set={before} hint={emptySample} onReveal={onReveal}>
              <GridView
                {...left}
                label="Rows before"
                selected={choice && beforeIndex}
                onSelect={(index) => setChosen({ side: "before", index })}
                onOpen={onOpenDetails}
              />
            </IfRows>
          </div>
        )}
        <div className={classes.side}>
          <div className={classes.caption}>
            {showsBefore && <b>After</b>}
            <SetChoice label="Output" sets={preview.after} chosen={after} onChange={setOutput} />
            <span title={note}>{[after && describeCount(after), note].filter(Boolean).join(" · ")}</span>
          </div>
          <IfRows
            set={after}
            hint={before?.count ? "None of the sampled rows comes out here." : emptySample}
            onReveal={onReveal}
          >
            <GridView
              {...right}
              label="Rows after"
              notable={right.notable ?? right.fields.find(({ name }) => sameName(name, notable ?? ""))?.name}
              selected={choice && afterIndex}
              onSelect={(index) => setChosen({ side: "after", index })}
              onOpen={onOpenDetails}
            />
          </IfRows>
        </div>
        {showsDetails && first !== undefined && (
          <div className={data.details}>
            {second === undefined || !showsBefore ? (
              <RecordViewer content={second ?? first} label="Record details" />
            ) : (
              <section
                key={first}
                ref={showFirstChange}
                aria-label="Record details"
                tabIndex={0}
                className={data.scroller}
                style={{ height: "100%" }}
              >
                <FieldTree versions={[parseRow(first), parseRow(second)]} />
              </section>
            )}
          </div>
        )}
      </div>
    </div>
  );
}
