import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { Decoration, EditorView, keymap, MatchDecorator, placeholder, tooltips, ViewPlugin } from "@codemirror/view";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

import { editorTheme } from "./theme";

/** `from` and `to` are in UTF-16 units, from 0. An empty range stands for the word there. */
export interface CodeDiagnostic {
  message: string;
  hint?: string;
  level?: "error" | "warning";
  from?: number;
  to?: number;
}

export interface EditorOptions {
  label: string;
  value: string;
  onChange?: (value: string) => void;
  /** Keep their identity between renders. */
  extensions: Extension;
  diagnostics?: CodeDiagnostic[];
  placeholder?: string;
  readOnly?: boolean;
}

const fromOutside = Annotation.define<boolean>();
const adjustable = new Compartment();

const parameters = new MatchDecorator({
  regexp: /(?<!\$)\$\{[^}]*\}/g,
  decoration: Decoration.mark({ class: "cm-parameter" }),
});
const markParameters = ViewPlugin.define(
  (view) => ({
    marks: parameters.createDeco(view),
    update(update) {
      this.marks = parameters.updateDeco(update, this.marks);
    },
  }),
  { decorations: ({ marks }) => marks },
);

/** The one change that leaves the cursor alone wherever the two texts agree. */
function difference(before: string, after: string) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

function placed(state: EditorState, { message, hint, level = "error", ...place }: CodeDiagnostic): Diagnostic {
  let from = Math.min(place.from ?? 0, state.doc.length);
  let to = Math.min(place.to ?? from, state.doc.length);
  if (to <= from) ({ from, to } = state.wordAt(from) ?? { from, to: from });
  return { from, to, severity: level, message: hint ? `${message}\n${hint}` : message };
}

/** A CodeMirror editor in the element that takes `parent` as its ref, kept in step with its options. */
export function useEditor({ label, value, onChange, extensions, diagnostics, readOnly, ...rest }: EditorOptions) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const report = useEffectEvent((text: string) => onChange?.(text));

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [
        adjustable.of([]),
        editorTheme,
        history(),
        bracketMatching(),
        closeBrackets(),
        markParameters,
        tooltips({ parent: document.body }),
        keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) report(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  const isInvalid = diagnostics?.some(({ level }) => level !== "warning") ?? false;
  useLayoutEffect(() => {
    const settings = [
      extensions,
      EditorState.readOnly.of(readOnly ?? false),
      EditorView.contentAttributes.of({ "aria-label": label, "aria-invalid": String(isInvalid), tabindex: "0" }),
      rest.placeholder ? placeholder(rest.placeholder) : [],
    ];
    view.current?.dispatch({ effects: adjustable.reconfigure(settings) });
  }, [extensions, label, readOnly, isInvalid, rest.placeholder]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? "";
    const wanted = value.replaceAll(/\r\n?/g, "\n");
    if (shown === wanted) return;
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    view.current?.dispatch({ changes: difference(shown, wanted), annotations });
  }, [value]);

  // Marks follow the typing by themselves, so they are only placed anew when they are new.
  const fingerprint = JSON.stringify(diagnostics ?? []);
  useEffect(() => {
    if (!view.current) return;
    const { state } = view.current;
    const marks = (JSON.parse(fingerprint) as CodeDiagnostic[]).map((each) => placed(state, each));
    view.current.dispatch(setDiagnostics(state, marks));
  }, [fingerprint]);

  return { parent, view };
}

/** Types at the cursor, and leaves it `back` characters before the end of what was typed. */
export function insertText(view: EditorView | null, text: string, back = 0): void {
  if (!view || view.state.readOnly) return;
  const { from, to } = view.state.selection.main;
  const insert = /[\w\]}]/.test(view.state.sliceDoc(Math.max(0, from - 1), from)) ? ` ${text}` : text;
  view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length - back } });
  view.focus();
}
