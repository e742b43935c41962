// Lists and maps. A new entry stays out of the flow until something is typed in it, so adding one breaks nothing.

import { useState } from "react";

import { spellField } from "../code/vocabulary";
import { asText, type Value } from "../flow";
import { freeName } from "../flow/stages";
import { sameName } from "../flow/values";
import { type ControlProps, useFields, useSurroundings } from "./context";
import { Control, reworded } from "./Control";
import { elementOf, entriesOf, type Entry, isGiven, itemsOf, writeEntries, writeItems } from "./descriptors";
import { AddAllButton, AddButton, EntryFrame, movedUp, useShownCount } from "./EntryParts";
import classes from "./forms.module.css";
import { inWords } from "./looks";
import { NameInput } from "./NameInput";
import { besides, Problems, within } from "./Problems";
import { RecordControl } from "./RecordControl";
import { findField } from "./Suggesting";
import { ParameterLinks } from "./ValueMenu";

function EntryValue({ holder, ...props }: ControlProps & { holder: ControlProps }) {
  if (props.form.kind === "record") return <RecordControl {...props} scope={String(holder.path.at(-1))} />;
  return <Control {...props} id={undefined} fallback={undefined} required={false} />;
}

function RowFooter({ value, problems }: Pick<ControlProps, "value" | "problems">) {
  return (
    <>
      <ParameterLinks value={value} />
      <Problems problems={problems} />
    </>
  );
}

export function ListControl(props: ControlProps) {
  const { value, look, path, problems } = props;
  const [isAdding, setAdding] = useState(false);
  const form = elementOf(props.form);
  const isCard = form.kind === "record";
  const item = look.item ?? "entry";
  const items = itemsOf(value);
  const write = (next: Value[]) => props.onChange(writeItems(next, value ?? []));
  const isLone = isGiven(value) && !Array.isArray(value);

  return (
    <div className={classes.entries}>
      {[...items, ...(isAdding ? [undefined] : [])].map((each, index) => {
        const isNew = index === items.length;
        const own = isLone && !isNew ? problems : within(problems, index);
        const name = `${inWords(item)} ${index + 1}`;
        return (
          <EntryFrame
            key={index}
            name={name}
            isCard={isCard}
            isNew={isNew}
            onRemove={() => (isNew ? setAdding(false) : write(items.toSpliced(index, 1)))}
            onMoveUp={look.isOrdered ? (index > 0 && !isNew ? () => write(movedUp(items, index)) : null) : undefined}
            footer={!isCard && <RowFooter value={each} problems={own} />}
          >
            <EntryValue
              {...props}
              holder={props}
              form={form}
              label={inWords(item)}
              value={each}
              path={[...path, index]}
              problems={own}
              onChange={(next) => {
                if (isNew) setAdding(false);
                write(items.toSpliced(index, 1, next ?? (isCard ? {} : "")));
              }}
            />
          </EntryFrame>
        );
      })}
      {!useSurroundings().readOnly && (
        <div className={classes.buttons}>
          <AddButton item={item} onClick={() => setAdding(true)} />
        </div>
      )}
      {!isLone && <Problems problems={besides(problems, [...items.keys()]).map(reworded)} />}
    </div>
  );
}

export function MapControl(props: ControlProps) {
  const { value, look, path, problems } = props;
  const { design, readOnly } = useSurroundings();
  const keyFields = useFields({ ...props, look: { fields: look.fields } });
  const valueFields = useFields(props);
  const [added, setAdded] = useState<Entry>();
  const form = elementOf(props.form);
  const isCard = form.kind === "record";
  const item = look.item ?? "entry";
  const [keyLabel, valueLabel] = look.columns ?? ["Name", "Value"];
  const isStacked = form.name === "expression" && !look.nameFor;
  const names = look.offersNames ? keyFields.map(({ name, type }) => ({ name, type, path: name })) : undefined;
  const entries = entriesOf(value);
  const rows = added ? [...entries, added] : entries;
  const [shownCount, showMore] = useShownCount(entries.length);
  const write = (next: Entry[]) => props.onChange(writeEntries(next, value));
  const otherKeys = (index: number) => entries.toSpliced(index, 1).map(([key]) => key);
  const nameFor = (each: Entry[1], index: number) => freeName(look.nameFor?.(each) || item, otherKeys(index));

  const put = (index: number, [key, next]: Entry) => {
    if (index === entries.length) setAdded(key ? undefined : [key, next]);
    if (key) write(entries.toSpliced(index, 1, [key, next ?? (isCard ? {} : "")]));
  };
  const rename = (index: number, [old, each]: Entry, key: string) => {
    if (key === "") return index < entries.length ? "It needs a name." : undefined;
    if (otherKeys(index).some((other) => sameName(other, key))) return "That name is taken.";
    // The other side of a pair starts as the field of the same name.
    const twin = (name: string) => (look.keysAreFields && !isCard ? findField(valueFields, name)?.path : undefined);
    put(index, [key, asText(each) === (twin(old) ?? "") && !isCard ? twin(key) : each]);
    return undefined;
  };
  const change = (index: number, [key, old]: Entry, next: Entry[1]) => {
    const isUnnamed = !look.keysAreFields && (key === "" || (look.nameFor && key === nameFor(old, index)));
    put(index, [isUnnamed ? nameFor(next, index) : key, next]);
  };
  const add = () =>
    look.fresh ? put(entries.length, [nameFor(look.fresh, entries.length), look.fresh]) : setAdded(["", undefined]);
  const missing = valueFields
    .map((field): Entry => [field.name, design ? spellField(field, design.vocabularies.expression) : field.path])
    .filter(([name, spelt]) => !entries.some(([key, each]) => sameName(key, name) || each === spelt));

  return (
    <div
      className={classes.entries}
      data-values={form.name}
      data-stacked={isStacked || undefined}
      data-ordered={look.isOrdered}
    >
      {!isCard && !isStacked && rows.length > 0 && (
        <div className={classes.headings} aria-hidden>
          <span>{keyLabel}</span>
          <span>{valueLabel}</span>
        </div>
      )}
      {rows.map((entry, index) => {
        const [key, each] = entry;
        const isNew = index === entries.length;
        const own = isNew ? [] : within(problems, key, index);
        // The last is always drawn, as it may be the one that was just added.
        if (index >= shownCount && index < rows.length - 1 && own.length === 0) return null;
        return (
          <EntryFrame
            key={index}
            name={`${inWords(item)} ${index + 1}`}
            isCard={isCard}
            isNew={isNew}
            onRemove={() => (isNew ? setAdded(undefined) : write(entries.toSpliced(index, 1)))}
            onMoveUp={look.isOrdered ? (index > 0 && !isNew ? () => write(movedUp(entries, index)) : null) : undefined}
            footer={!isCard && <RowFooter value={each} problems={own} />}
          >
            <NameInput
              {...(isCard ? { label: keyLabel, className: classes.cardName } : { "aria-label": keyLabel })}
              value={key}
              fields={look.keysAreFields ? keyFields : names}
              placeholder={isStacked ? keyLabel : undefined}
              readOnly={readOnly}
              onRename={(name) => rename(index, entry, name)}
            />
            <EntryValue
              {...props}
              holder={props}
              form={form}
              label={valueLabel}
              value={each}
              path={[...path, key]}
              problems={own}
              onChange={(next) => change(index, entry, next)}
            />
          </EntryFrame>
        );
      })}
      {showMore}
      {!readOnly && (
        <div className={classes.buttons}>
          <AddButton item={item} onClick={add} />
          {look.addAll && (
            <AddAllButton disabled={missing.length === 0} onClick={() => write([...entries, ...missing])} />
          )}
        </div>
      )}
      <Problems problems={besides(problems, [...entries.keys(), ...entries.map(([key]) => key)]).map(reworded)} />
    </div>
  );
}
