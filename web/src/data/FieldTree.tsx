import { Button, UnstyledButton } from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { useState } from "react";

import { formatCount } from "../ui";
import { cellText } from "./cells";
import classes from "./data.module.css";
import { changeOf, type JsonRecord, type JsonValue, typeOf } from "./json";

/** One value, or the value before and after. */
type Versions = readonly (JsonValue | undefined)[];

const page = 200;

function partsOf(value: JsonValue | undefined): JsonRecord | undefined {
  if (Array.isArray(value)) return new Map(value.map((item, index) => [`[${index}]`, item]));
  return value instanceof Map ? value : undefined;
}

function Field({ name, versions, depth }: { name: string; versions: Versions; depth: number }) {
  const sizes = versions.map((value) => partsOf(value)?.size ?? 0);
  const [isOpen, setOpen] = useState(depth < 2 && Math.max(...sizes) <= 20);
  const change = versions.length === 2 ? changeOf(versions[0], versions[1]) : undefined;
  const Chevron = isOpen ? IconChevronDown : IconChevronRight;
  return (
    <>
      <tr>
        <th scope="row" style={{ paddingLeft: 22 + depth * 16 }} data-change={change} title={change}>
          {sizes.some((size) => size > 0) ? (
            <UnstyledButton className={classes.disclosure} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
              <Chevron size={14} />
              {name}
            </UnstyledButton>
          ) : (
            name
          )}
        </th>
        {versions.map((value, side) => {
          const { text, kind } = cellText(value, sizes[side] ? 60 : 20_000);
          return (
            <td key={side} data-kind={kind} data-change={value === undefined ? undefined : change}>
              <div className={classes.typedValue}>
                <span>{isOpen && sizes[side] ? "" : text}</span>{" "}
                <span className={classes.type}>
                  {value === undefined ? "missing" : value !== null && typeOf(value)}
                </span>
              </div>
            </td>
          );
        })}
      </tr>
      {isOpen && <Fields versions={versions} depth={depth + 1} />}
    </>
  );
}

function Fields({ versions, depth }: { versions: Versions; depth: number }) {
  const [shown, setShown] = useState(page);
  const parts = versions.map(partsOf);
  const names = [...new Set(parts.flatMap((fields) => [...(fields?.keys() ?? [])]))];
  return (
    <>
      {names.slice(0, shown).map((name) => (
        <Field key={name} name={name} versions={parts.map((fields) => fields?.get(name))} depth={depth} />
      ))}
      {names.length > shown && (
        <tr>
          <td colSpan={versions.length + 1}>
            <Button size="compact-xs" variant="subtle" onClick={() => setShown(shown + 5 * page)}>
              Show more of {formatCount(names.length)}
            </Button>
          </td>
        </tr>
      )}
    </>
  );
}

/** The fields of a record or array, with their types. Two versions stand side by side, with their changes marked. */
export function FieldTree({ versions }: { versions: Versions }) {
  return (
    <table className={classes.tree}>
      <thead>
        <tr>
          {["Field", ...(versions.length === 2 ? ["Before", "After"] : ["Value"])].map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        <Fields versions={versions} depth={0} />
      </tbody>
    </table>
  );
}
