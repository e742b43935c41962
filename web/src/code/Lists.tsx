import { Text, UnstyledButton } from "@mantine/core";
import { useState } from "react";

import { FieldIcon } from "../forms/FieldIcon";
import { Help } from "../forms/Help";
import { matchesSearch, SearchInput } from "../ui";
import classes from "./code.module.css";
import { exampleOf } from "./help";
import { type Field, type FunctionHelp, splitPath, withNested } from "./vocabulary";

export function FieldList({ fields, onPick }: { fields: Field[]; onPick: (field: Field) => void }) {
  if (fields.length === 0) return <div className={classes.note}>Fields appear here once there is data to sample.</div>;
  return withNested(fields).map((field) => (
    <UnstyledButton
      key={field.path}
      className={classes.entry}
      title={`Insert ${field.path}`}
      pl={8 + 14 * (splitPath(field.path).length - 1)}
      onClick={() => onPick(field)}
    >
      <FieldIcon type={field.type} />
      <span className={classes.entryName}>{field.name}</span> <span className={classes.entryType}>{field.type}</span>
    </UnstyledButton>
  ));
}

interface FunctionListProps {
  functions: FunctionHelp[];
  onPick: (help: FunctionHelp) => void;
}

export function FunctionList({ functions, onPick }: FunctionListProps) {
  const [search, setSearch] = useState("");
  const named = functions.filter(({ name }) => matchesSearch(search, name));
  const described = functions.filter((help) => matchesSearch(search, help.family, help.description));
  const found = [...new Set([...named, ...described])];
  return (
    <>
      <SearchInput label="Search functions" value={search} onChange={setSearch} w="100%" mb={6} />
      <div className={classes.scrolling}>
        {[...Map.groupBy(found, ({ family }) => family)].map(([family, members]) => (
          <div key={family} role="group" aria-label={family}>
            <div className={classes.heading}>{family}</div>
            {members.map((help) => (
              <UnstyledButton key={help.signature} className={classes.function} onClick={() => onPick(help)}>
                <code>{help.signature}</code>
                <Text size="xs" component="span">
                  <Help text={help.description} />
                </Text>
                <code className={classes.example}>{exampleOf(help)}</code>
              </UnstyledButton>
            ))}
          </div>
        ))}
        {found.length === 0 && <div className={classes.note}>No function matches.</div>}
      </div>
    </>
  );
}
