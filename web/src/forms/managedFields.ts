// A `manage_fields` step converts and chooses fields by the names that they have after its other edits.

import { type Field, withNested } from "../code/vocabulary";
import { asText, type Options } from "../flow";
import { sameName } from "../flow/values";
import { type Entry, entriesOf, itemsOf, writeEntries } from "./descriptors";

function namesIn(list: Options[string]): string[] {
  return itemsOf(list).map(asText);
}

export function fieldsAfterEdits(fields: Field[], { add, rename, remove }: Options): Field[] {
  const renames = entriesOf(rename).filter(([, name]) => asText(name));
  const gone = [...renames.map(([old]) => old), ...namesIn(remove)];
  const remaining = (some: Field[]): Field[] =>
    some
      .filter(({ path }) => !gone.some((name) => sameName(name, path)))
      .map((field) => ({ ...field, fields: field.fields && remaining(field.fields) }));
  const typeOf = (name: string) => withNested(fields).find(({ path }) => sameName(path, name))?.type;
  return [
    ...remaining(fields),
    ...entriesOf(add).map(([name]) => ({ name, path: name })),
    ...renames.map(([old, name]) => ({ name: asText(name), path: asText(name), type: typeOf(old) })),
  ];
}

/** The names that an edit takes from fields, each with the one that it gives instead. */
function renamings(before: Options, after: Options): [string, string][] {
  const nameAfter = (record: Options, field: string) =>
    asText(entriesOf(record.rename).find(([old]) => old === field)?.[1]) || field;
  const renamed = new Set([before, after].flatMap(({ rename }) => entriesOf(rename).map(([field]) => field)));
  const [oldNames, newNames] = [entriesOf(before.add), entriesOf(after.add)];
  const added = oldNames.length === newNames.length ? oldNames : [];
  return [
    ...[...renamed].map((field): [string, string] => [nameAfter(before, field), nameAfter(after, field)]),
    ...added.map(([name], index): [string, string] => [name, newNames[index]?.[0] ?? name]),
  ].filter(([old, name]) => old !== name);
}

/** Makes `keep` follow the fields that were just added, renamed or removed, and `retype` those renamed. */
export function followFieldEdits(before: Options, after: Options): Options {
  const keep = namesIn(after.keep);
  const retype = entriesOf(after.retype);
  for (const [old, name] of renamings(before, after)) {
    const kept = keep.findIndex((each) => sameName(each, old));
    if (kept >= 0) keep[kept] = name;
    const retyped: Entry | undefined = retype.find(([each]) => sameName(each, old));
    if (retyped && !retype.some(([each]) => sameName(each, name))) retyped[0] = name;
  }
  const added = (record: Options) => entriesOf(record.add).map(([name]) => name);
  const without = (names: string[], others: string[]) =>
    names.filter((name) => !others.some((other) => sameName(name, other)));
  const isSameCount = added(before).length === added(after).length;
  const gained = isSameCount ? [] : without(added(after), [...added(before), ...keep]);
  const lost = [
    ...(isSameCount ? [] : without(added(before), added(after))),
    ...without(namesIn(after.remove), namesIn(before.remove)),
  ];
  // An empty list would keep every field.
  const kept = keep.length > 0 ? without([...keep, ...gained], lost) : [];
  const isChanged = kept.length > 0 && kept.join("\n") !== namesIn(after.keep).join("\n");
  return { ...after, keep: isChanged ? kept : after.keep, retype: writeEntries(retype, after.retype) };
}
