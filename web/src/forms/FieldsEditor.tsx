import { Button, Select, TextInput } from "@mantine/core";
import { IconWand } from "@tabler/icons-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { api, queryClient, unwrap, useAction } from "../api";
import type { Field } from "../code/vocabulary";
import { sameName } from "../flow/values";
import { useDraftCall } from "../preview/usePreview";
import { ErrorAlert, FormDialog, matchesSearch, plural, SearchInput } from "../ui";
import { type ControlProps, useSurroundings } from "./context";
import { elementOf, entriesOf, type Entry, type Form, recordOf, writeEntries, writeRecord } from "./descriptors";
import { AddButton, useShownCount } from "./EntryParts";
import { FieldRow } from "./FieldRow";
import { type FieldNode, fieldTree, pathsOf } from "./fieldTree";
import classes from "./forms.module.css";
import own from "./fields.module.css";
import { choiceInWords } from "./looks";
import { besides, Problems, within } from "./Problems";
import { asFieldPath } from "./Suggesting";

/** Gives each field of the sample its type, unless it has one or is removed. */
function withDetected(form: Form, entries: Entry[], fields: Field[]): Entry[] {
  const declarations = new Map(entries);
  const declare = ({ path, observed, children }: FieldNode) => {
    const declared = recordOf(form, declarations.get(path));
    if (declared.remove) return;
    children.forEach(declare);
    if (children.length > 0 || declared.type || !observed?.type) return;
    declarations.set(path, writeRecord(form, { ...declared, type: observed.type, format: observed.format }, undefined));
  };
  fieldTree(fields, [...declarations.keys()]).forEach(declare);
  return [...declarations];
}

function Autodetect({
  input,
  onDetect,
  children,
}: {
  input: string;
  onDetect: (fields: Field[]) => void;
  children: ReactNode;
}) {
  const { params, text, previews } = useDraftCall();
  // Fields may be edited while the sample is taken.
  const latest = useRef(onDetect);
  useEffect(() => {
    latest.current = onDetect;
  });
  const body = { text, input, refresh: true, limit: 0 };
  const detection = useAction(
    () => unwrap(api.POST("/api/workspaces/{workspace}/drafts/{draft}/sample", { params, body })),
    {
      inlineError: true,
      onSuccess: ({ fields }) => {
        latest.current(fields);
        void queryClient.invalidateQueries({ queryKey: previews });
      },
    },
  );
  const sample = detection.data;
  return (
    <>
      <div className={classes.buttons}>
        <Button
          size="compact-sm"
          variant="light"
          leftSection={<IconWand size={14} aria-hidden />}
          loading={detection.isPending}
          onClick={() => detection.mutate()}
        >
          Autodetect fields
        </Button>
        {children}
      </div>
      <p role="status" className={classes.help}>
        {sample &&
          (sample.info.rows > 0
            ? `Found ${plural(sample.fields.length, "field")} in ${plural(sample.info.rows, "row")}.`
            : "The input has no rows yet. Send it some, or add fields by hand.")}
      </p>
      <ErrorAlert error={detection.error} />
    </>
  );
}

interface AddFieldProps {
  types: string[];
  taken: string[];
  onAdd: (entry: Entry) => void;
  onClose: () => void;
}

function AddFieldDialog({ types, taken, onAdd, onClose }: AddFieldProps) {
  const [name, setName] = useState("");
  const [type, setType] = useState<string | null>("string");
  const path = asFieldPath(name.trim());
  const isTaken = taken.some((each) => sameName(each, path));
  const submit = () => {
    onAdd([path, type]);
    onClose();
  };
  return (
    <FormDialog
      title="Add a field"
      action="Add"
      size="sm"
      disabled={!path || isTaken}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput
        label="Name"
        description="A dot leads into a record, as in car.make."
        data-autofocus
        value={name}
        error={isTaken && "This field is declared already."}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <Select
        label="Type"
        data={types.map((value) => ({ value, label: choiceInWords(value) }))}
        value={type}
        allowDeselect={false}
        onChange={setType}
      />
    </FormDialog>
  );
}

/** The `fields` of an input or output, laid over those that its rows are seen to have. */
export function FieldsEditor(props: ControlProps) {
  const { design, readOnly } = useSurroundings();
  const [isAdding, setAdding] = useState(false);
  const form = elementOf(props.form);
  const entries = entriesOf(props.value);
  const keys = entries.map(([key]) => key);
  const write = (next: Entry[]) => props.onChange(writeEntries(next, undefined));
  const input = design?.stage?.role === "input" ? design.stage.name : undefined;
  const nodes = fieldTree((input ? design?.arriving : design?.inputs[0]?.fields) ?? [], keys);
  const [search, setSearch] = useState("");
  const found = nodes.filter((node) => matchesSearch(search, ...pathsOf(node)));
  const [shownCount, showMore] = useShownCount(found.length);
  const shown = found.filter(
    (node, index) =>
      index < shownCount ||
      (!node.observed && index === found.length - 1) ||
      within(props.problems, ...pathsOf(node)).length > 0,
  );
  const add = <AddButton item="field" onClick={() => setAdding(true)} />;

  return (
    <div>
      {!readOnly && input && (
        <Autodetect input={input} onDetect={(fields) => write(withDetected(form, entries, fields))}>
          {add}
        </Autodetect>
      )}
      {!readOnly && !input && <div className={classes.buttons}>{add}</div>}
      <div className={own.fields}>
        {(nodes.length > 12 || search) && (
          <SearchInput label="Search fields" value={search} onChange={setSearch} w="100%" />
        )}
        {shown.map((node) => (
          <FieldRow
            key={node.path}
            node={node}
            siblings={nodes}
            depth={0}
            entries={entries}
            write={write}
            editor={props}
          />
        ))}
        {showMore}
        {nodes.length === 0 && (
          <p className={classes.empty}>No fields yet. Rows pass with whatever fields they have.</p>
        )}
      </div>
      <Problems problems={besides(props.problems, keys)} />
      {isAdding && (
        <AddFieldDialog
          types={form.options?.find(({ name }) => name === "type")?.form.choices ?? []}
          taken={keys}
          onAdd={(entry) => write([...entries, entry])}
          onClose={() => setAdding(false)}
        />
      )}
    </div>
  );
}
