import { startCompletion } from "@codemirror/autocomplete";
import { EditorView, keymap } from "@codemirror/view";
import { Button, Group, Modal, Stack } from "@mantine/core";
import { IconArrowsDiagonal } from "@tabler/icons-react";
import { useMemo, useState } from "react";

import { Problems } from "../forms/Problems";
import { IconButton } from "../ui";
import classes from "./code.module.css";
import { pageExtensions } from "./CodeEditor";
import { languageOf } from "./language";
import { FieldList, FunctionList } from "./Lists";
import { type EditorOptions, insertText, useEditor } from "./useEditor";
import { spellField, type Vocabulary } from "./vocabulary";

interface ExpressionInputProps extends Omit<EditorOptions, "extensions"> {
  vocabulary: Vocabulary;
  /** A query has several lines, and names its inputs. */
  kind?: "expression" | "query";
}

const oneLine = [
  keymap.of([{ key: "Enter", run: () => true }]),
  EditorView.domEventHandlers({
    // A click into an empty expression offers the fields, as a picker would.
    click(_, view) {
      if (view.state.doc.length === 0 && !view.state.readOnly) startCompletion(view);
    },
  }),
];

// Escape in the editor closes its list of completions, and must not close the dialog too.
const inDialog = EditorView.contentAttributes.of({ "data-autofocus": "", "data-mantine-stop-propagation": "true" });

function Builder({ vocabulary, kind = "expression", ...options }: ExpressionInputProps) {
  const extensions = useMemo(
    () => [pageExtensions, inDialog, EditorView.lineWrapping, languageOf(vocabulary, kind)],
    [vocabulary, kind],
  );
  const { parent, view } = useEditor({ ...options, extensions });
  return (
    <>
      <div>
        <div ref={parent} className={`${classes.page} ${classes.framed}`} />
        <Problems problems={options.diagnostics} />
      </div>
      <div className={classes.shelves}>
        <section aria-label="Fields">
          <div className={classes.heading}>Fields</div>
          <div className={classes.scrolling}>
            <FieldList
              fields={vocabulary.inputs[0]?.fields ?? []}
              onPick={(field) => insertText(view.current, spellField(field, vocabulary))}
            />
          </div>
        </section>
        <section aria-label="Functions">
          <FunctionList
            functions={vocabulary.functions}
            onPick={({ name }) => insertText(view.current, `${name}()`, 1)}
          />
        </section>
      </div>
    </>
  );
}

/** An expression in a form, which opens into a dialog with the fields and the functions. */
export function ExpressionInput(props: ExpressionInputProps) {
  const { vocabulary, kind = "expression", ...options } = props;
  const [isOpen, setOpen] = useState(false);
  const extensions = useMemo(
    () => [kind === "query" ? [] : oneLine, EditorView.lineWrapping, languageOf(vocabulary, kind)],
    [vocabulary, kind],
  );
  const { parent } = useEditor({ ...options, extensions });
  const language = vocabulary.dialect === "sql" ? "SQL" : "data flow expression";
  return (
    <div className={classes.input} data-kind={kind}>
      <div ref={parent} />
      <IconButton label={`Expand ${options.label}`} icon={IconArrowsDiagonal} size="sm" onClick={() => setOpen(true)} />
      {isOpen && (
        <Modal opened title={`${options.label} (${language})`} size={920} onClose={() => setOpen(false)}>
          <Stack gap="sm">
            <Builder {...props} />
            <Group justify="flex-end">
              <Button onClick={() => setOpen(false)}>Done</Button>
            </Group>
          </Stack>
        </Modal>
      )}
    </div>
  );
}
