import { Badge, Button, Group } from "@mantine/core";
import { useMemo, useState } from "react";

import classes from "./data.module.css";
import { FieldTree } from "./FieldTree";
import { detect, type Detected, hexDump } from "./formats";
import { GridView } from "./GridView";
import { writeJson } from "./json";
import { Tool } from "./Tool";

export interface RecordViewerProps {
  /** A record, message or file, in any format. */
  content: string | Uint8Array;
  /** The viewer's accessible name. */
  label?: string;
}

const viewsOf: Record<Detected["format"], string[]> = {
  JSON: ["Tree", "Formatted", "Raw", "Hex"],
  "JSON Lines": ["Table", "Raw", "Hex"],
  CSV: ["Table", "Raw", "Hex"],
  XML: ["Formatted", "Raw", "Hex"],
  Text: ["Raw", "Hex"],
  Binary: ["Hex"],
};

const page = 1 << 16;

/** A browser takes seconds to lay out megabytes, so long content comes a page at a time. */
function Paged({ length, text, wraps }: { length: number; text: (end: number) => string; wraps?: boolean }) {
  const [shown, setShown] = useState(page);
  return (
    <>
      <pre className={classes.text} data-wraps={wraps}>
        {text(shown)}
      </pre>
      {length > shown && (
        <Button size="compact-xs" variant="subtle" m="xs" onClick={() => setShown(shown * 2)}>
          Show more
        </Button>
      )}
    </>
  );
}

function Body({ content, detected, view }: { content: string | Uint8Array; detected: Detected; view: string }) {
  if (view === "Hex" || detected.format === "Binary") {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    return <Paged length={bytes.length} text={(end) => hexDump(bytes.subarray(0, end))} />;
  }
  if (view === "Tree" && detected.format === "JSON") return <FieldTree versions={[detected.value]} />;
  let { text } = detected;
  if (view === "Formatted" && detected.format === "JSON") text = writeJson(detected.value, "");
  if (view === "Formatted" && detected.format === "XML") text = detected.pretty;
  return <Paged length={text.length} text={(end) => text.slice(0, end)} wraps />;
}

/** Fills its parent, which should have a height. */
export function RecordViewer({ content, label = "Record" }: RecordViewerProps) {
  const detected = useMemo(() => detect(content), [content]);
  const [chosen, setChosen] = useState("");
  const [selected, setSelected] = useState<number>();
  const views = viewsOf[detected.format];
  const view = views.includes(chosen) ? chosen : (views[0] ?? "");
  return (
    <section aria-label={label} className={classes.stack}>
      <div className={classes.bar}>
        <Badge variant="default" size="sm" tt="none">
          {detected.format}
        </Badge>
        <Group role="group" aria-label="View" gap={2} wrap="nowrap">
          {views.map((name) => (
            <Tool key={name} pressed={name === view} onClick={() => setChosen(name)}>
              {name}
            </Tool>
          ))}
        </Group>
      </div>
      {view === "Table" && "rows" in detected ? (
        <GridView rows={detected.rows} label={`${label} as a table`} selected={selected} onSelect={setSelected} />
      ) : (
        <div role="group" aria-label={`${view} view`} tabIndex={0} className={classes.scroller}>
          <Body key={view} content={content} detected={detected} view={view} />
        </div>
      )}
    </section>
  );
}
