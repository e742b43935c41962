import { Tabs } from "@mantine/core";

import { useWorkspace } from "../api";
import { CodeEditor } from "../code/CodeEditor";
import { SqlEditor } from "../code/SqlEditor";
import { useFlow } from "../flow";
import classes from "./Designer.module.css";

export function YamlView({ onChange }: { onChange: (text: string) => void }) {
  const { text, check, revealedLine } = useFlow();
  const { canEdit } = useWorkspace();
  const diagnostics = check?.problems.flatMap(({ range, message, hint, level }) =>
    range ? [{ message, hint, level, from: range.from, to: range.to }] : [],
  );
  return (
    <CodeEditor
      label="Flow YAML"
      language="yaml"
      value={text}
      onChange={onChange}
      diagnostics={diagnostics}
      line={revealedLine}
      readOnly={!canEdit}
    />
  );
}

/** The selected `sql` step, or the first. */
export function SqlView() {
  const { stages, selected, setSelection } = useFlow();
  const queries = stages.filter(({ type }) => type === "sql");
  const current = queries.find(({ name }) => name === selected) ?? queries[0];
  if (!current) return null;
  return (
    <Tabs
      value={current.name}
      onChange={(name) => setSelection(name === null ? [] : [name])}
      className={classes.column}
    >
      <Tabs.List aria-label="SQL steps" display={queries.length > 1 ? undefined : "none"}>
        {queries.map(({ name, label }) => (
          <Tabs.Tab key={name} value={name}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value={current.name} className={classes.fill}>
        <SqlEditor key={current.name} stage={current.name} />
      </Tabs.Panel>
    </Tabs>
  );
}
