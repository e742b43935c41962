import { json } from "@codemirror/lang-json";
import { yaml } from "@codemirror/lang-yaml";
import { foldGutter, indentOnInput } from "@codemirror/language";
import { lintGutter, lintKeymap } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { useEffect, useMemo } from "react";

import classes from "./code.module.css";
import { type EditorOptions, useEditor } from "./useEditor";

export type { CodeDiagnostic } from "./useEditor";

/** What an editor of whole texts has. Tab leaves it, as it leaves any control; Ctrl-] indents. */
export const pageExtensions = [
  lineNumbers(),
  lintGutter(),
  highlightActiveLine(),
  indentOnInput(),
  search({ top: true }),
  keymap.of([...searchKeymap, ...lintKeymap]),
];

const languages = { yaml: [yaml(), foldGutter()], json: [json(), foldGutter()], javascript: [], text: [] };

export interface CodeEditorProps extends Omit<EditorOptions, "extensions"> {
  language?: keyof typeof languages;
  /** Puts the cursor on this line, from 1, whenever it changes. */
  line?: number;
}

/** Fills its parent's height. */
export function CodeEditor({ language = "yaml", line, ...options }: CodeEditorProps) {
  const extensions = useMemo(() => [pageExtensions, languages[language]], [language]);
  const { parent, view } = useEditor({ ...options, extensions });

  useEffect(() => {
    if (line === undefined || !view.current) return;
    const { doc } = view.current.state;
    const anchor = doc.line(Math.max(1, Math.min(line, doc.lines))).from;
    view.current.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    view.current.focus();
  }, [line, view]);

  return <div ref={parent} className={classes.page} />;
}
