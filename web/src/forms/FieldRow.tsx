import { Select } from "@mantine/core";
import {
  IconAdjustmentsHorizontal,
  IconArrowBackUp,
  IconChevronDown,
  IconChevronRight,
  IconX,
} from "@tabler/icons-react";
import { useState } from "react";

import { joinPath, splitPath } from "../code/vocabulary";
import { asText, type Options } from "../flow";
import { sameName } from "../flow/values";
import { IconButton } from "../ui";
import { type ControlProps, useSurroundings } from "./context";
import { elementOf, type Entry, recordOf, writeRecord } from "./descriptors";
import { type FieldNode, pathsOf } from "./fieldTree";
import classes from "./forms.module.css";
import own from "./fields.module.css";
import { choiceInWords } from "./looks";
import { NameInput } from "./NameInput";
import { Problems, within } from "./Problems";
import { RecordControl } from "./RecordControl";

interface FieldRowProps {
  node: FieldNode;
  siblings: FieldNode[];
  depth: number;
  entries: Entry[];
  write: (entries: Entry[]) => void;
  editor: ControlProps;
}

const inRow = ["type", "rename", "remove"];

/** A field, and below it those that it holds. */
export function FieldRow({ node, siblings, depth, entries, write, editor }: FieldRowProps) {
  const { readOnly } = useSurroundings();
  const [isExpanded, setExpanded] = useState(node.children.some((child) => !child.observed));
  const [showsDetails, setShowsDetails] = useState(false);
  const form = elementOf(editor.form);
  const declarationOf = ({ path }: FieldNode) => recordOf(form, entries.find(([key]) => key === path)?.[1]);
  const declared = declarationOf(node);
  const index = entries.findIndex(([key]) => key === node.path);
  const isRemoved = asText(declared.remove) === "true";
  const problems = within(editor.problems, node.path);
  const hasProblemWithin = within(editor.problems, ...node.children.flatMap(pathsOf)).length > 0;
  const isOpen = node.children.length > 0 && !isRemoved && (isExpanded || hasProblemWithin);

  const declare = (options: Options) => {
    const value = writeRecord(form, options, undefined);
    write(entries.toSpliced(index < 0 ? entries.length : index, 1, ...(value ? [[node.path, value] as Entry] : [])));
  };
  const rename = (name: string) => {
    const nameOf = (each: FieldNode) => asText(declarationOf(each).rename) || each.name;
    if (siblings.some((each) => each !== node && sameName(nameOf(each), name))) return "That name is taken.";
    declare({ ...declared, rename: name === node.name || name === "" ? undefined : name });
    return undefined;
  };
  // A field that only its declaration brought in goes with that.
  const remove = () => {
    const others = entries.filter(([key]) => !pathsOf(node).includes(key));
    write(node.observed ? [...others, [node.path, { remove: true }]] : others);
  };
  const retype = (type: string | null) => {
    const format = type === node.observed?.type ? node.observed.format : undefined;
    declare({ rename: declared.rename, ...(type && { type, format, required: declared.required }) });
  };
  const types = form.options?.find(({ name }) => name === "type")?.form.choices ?? [];
  const type = asText(declared.type);
  const chosen = types.find((each) => sameName(each, type)) ?? type;
  const details = { ...form, options: form.options?.filter(({ name }) => !inRow.includes(name)) };
  const path = joinPath(splitPath(node.path));

  return (
    <>
      <div role="group" aria-label={`Field ${path}`} className={own.field} data-removed={isRemoved || undefined}>
        <div className={own.fieldName} style={{ paddingLeft: depth * 14 }}>
          {node.children.length > 0 && !isRemoved ? (
            <IconButton
              label={`Fields in ${path}`}
              aria-expanded={isOpen}
              icon={isOpen ? IconChevronDown : IconChevronRight}
              size="sm"
              onClick={() => setExpanded(!isOpen)}
            />
          ) : (
            <span className={classes.gap} />
          )}
          <NameInput
            aria-label="Name"
            size="xs"
            value={asText(declared.rename) || node.name}
            placeholder={node.name}
            readOnly={readOnly || isRemoved}
            isDeferred
            onRename={rename}
          />
        </div>
        <Select
          aria-label="Type"
          size="xs"
          data={[
            { value: "", label: "As it arrives" },
            ...[...new Set([...types, chosen])]
              .filter(Boolean)
              .map((value) => ({ value, label: choiceInWords(value) })),
          ]}
          value={chosen || null}
          placeholder={
            isRemoved ? "Removed" : choiceInWords(node.observed?.type ?? (node.children.length > 0 ? "record" : "any"))
          }
          allowDeselect={false}
          maxDropdownHeight={320}
          comboboxProps={{ width: 140, keepMounted: false }}
          readOnly={readOnly || isRemoved}
          onChange={retype}
        />
        <IconButton
          label={`Details of ${path}`}
          aria-expanded={showsDetails}
          icon={IconAdjustmentsHorizontal}
          size="sm"
          color={details.options?.some(({ name }) => name in declared && declared[name]) ? "accent" : undefined}
          className={type ? undefined : own.unseen}
          onClick={() => setShowsDetails(!showsDetails)}
        />
        {!readOnly && (
          <IconButton
            label={`${isRemoved ? "Restore" : "Remove"} ${path}`}
            icon={isRemoved ? IconArrowBackUp : IconX}
            size="sm"
            onClick={isRemoved ? () => declare({}) : remove}
          />
        )}
        <div className={own.fieldNotes}>
          {declared.rename !== undefined && <p className={classes.help}>Arrives as {node.name}</p>}
          <Problems problems={problems} />
          {showsDetails && type && (
            <div className={classes.card}>
              <RecordControl
                {...editor}
                scope="fields"
                form={details}
                value={declared}
                path={[...editor.path, node.path]}
                problems={[]}
                onChange={(next) => declare(recordOf(form, next))}
              />
            </div>
          )}
        </div>
      </div>
      {isOpen &&
        node.children.map((child) => (
          <FieldRow
            key={child.path}
            {...{ entries, write, editor }}
            node={child}
            siblings={node.children}
            depth={depth + 1}
          />
        ))}
    </>
  );
}
