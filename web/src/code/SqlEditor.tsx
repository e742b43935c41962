import { EditorView } from "@codemirror/view";
import { Tabs, UnstyledButton } from "@mantine/core";
import { IconDatabaseExport, IconDatabaseImport } from "@tabler/icons-react";
import { useMemo } from "react";

import { asText, type Stage, useFlow } from "../flow";
import { findStage } from "../flow/stages";
import { sameName } from "../flow/values";
import { diagnosticsOf, problemsOf, Problems } from "../forms/Problems";
import { useInputFields, useVocabularies } from "../forms/upstream";
import { SqlResults } from "../preview/SqlResults";
import classes from "./code.module.css";
import { pageExtensions } from "./CodeEditor";
import { languageOf } from "./language";
import { FieldList, FunctionList } from "./Lists";
import { insertText, useEditor } from "./useEditor";
import { spellField, spellName } from "./vocabulary";

/** The outputs that the script writes or that other stages expect, each with its readers. */
function Outputs({ stage, onPick }: { stage: Stage; onPick: (name: string) => void }) {
  const { stages, check } = useFlow();
  const written = check?.stages.find(({ name }) => name === stage.name)?.outputs.map(({ name }) => name) ?? [];
  const unnamed = (written.length === 1 && written[0]) || "output";
  const reads = stages.flatMap(({ label, from }) =>
    from.filter((upstream) => upstream.stage === stage.name).map(({ port = unnamed }) => ({ port, label })),
  );
  const names = new Map([...reads.map(({ port }) => port), ...written].map((name) => [name.toLowerCase(), name]));
  if (names.size === 0) return <div className={classes.note}>Each INTO is an output to connect on the canvas.</div>;
  return [...names.values()].map((name) => {
    const readers = reads.filter(({ port }) => sameName(port, name)).map(({ label }) => label);
    return (
      <UnstyledButton key={name} className={classes.entry} onClick={() => onPick(name)}>
        <IconDatabaseExport size={15} color="var(--mantine-color-output-text)" aria-hidden />
        <span className={classes.entryName}>{name}</span>
        <span className={classes.entryType}>{readers.length > 0 ? `to ${readers.join(", ")}` : "not connected"}</span>
      </UnstyledButton>
    );
  });
}

function Script({ stage }: { stage: Stage }) {
  const { check, readOnly, setOption } = useFlow();
  const inputs = useInputFields(stage);
  const vocabulary = useVocabularies(inputs).query;
  const problems = problemsOf(check, stage.name).filter((each) => !each.isUnset || each.path[0] !== "query");
  const extensions = useMemo(
    () => [pageExtensions, EditorView.lineWrapping, languageOf(vocabulary, "query")],
    [vocabulary],
  );
  const { parent, view } = useEditor({
    label: "Query",
    value: asText(stage.options.query),
    onChange: (query) => setOption(stage.name, ["query"], query || undefined),
    placeholder: `SELECT * FROM ${spellName(inputs[0]?.name ?? "input", vocabulary)}`,
    diagnostics: diagnosticsOf(problems.filter(({ path }) => path[0] === "query")),
    extensions,
    readOnly,
  });
  const insert = (text: string, back?: number) => insertText(view.current, text, back);

  return (
    <div className={classes.sql}>
      <Tabs defaultValue="data" className={classes.side} keepMounted={false}>
        <Tabs.List grow>
          <Tabs.Tab value="data">Data</Tabs.Tab>
          <Tabs.Tab value="functions">Functions</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="data" className={classes.scrolling} p={6}>
          <section aria-label="Inputs of the query">
            <div className={classes.heading}>Inputs</div>
            {inputs.length === 0 && <div className={classes.note}>Connect an input to this step on the canvas.</div>}
            {inputs.map(({ name, fields }) => (
              <div key={name} role="group" aria-label={name}>
                <UnstyledButton className={classes.entry} fw={600} onClick={() => insert(spellName(name, vocabulary))}>
                  <IconDatabaseImport size={15} color="var(--mantine-color-input-text)" aria-hidden />
                  <span className={classes.entryName}>{name}</span>
                </UnstyledButton>
                <div className={classes.nested}>
                  <FieldList fields={fields} onPick={(field) => insert(spellField(field, vocabulary))} />
                </div>
              </div>
            ))}
          </section>
          <section aria-label="Outputs of the query">
            <div className={classes.heading}>Outputs</div>
            <Outputs stage={stage} onPick={(name) => insert(spellName(name, vocabulary))} />
          </section>
        </Tabs.Panel>
        <Tabs.Panel value="functions" className={classes.column} p={6}>
          <FunctionList functions={vocabulary.functions} onPick={({ name }) => insert(`${name}()`, 1)} />
        </Tabs.Panel>
      </Tabs>
      <div className={classes.column}>
        <div ref={parent} className={classes.page} />
        <div role="status" aria-label="Problems of the query" className={classes.problems}>
          <Problems problems={problems} />
        </div>
      </div>
      <div className={classes.results}>
        <SqlResults stage={stage.name} />
      </div>
    </div>
  );
}

/** The script of a `sql` step, with its inputs and outputs beside it and its results beneath. Fills its parent. */
export function SqlEditor({ stage: name }: { stage: string }) {
  const stage = findStage(useFlow().stages, name);
  return stage && <Script key={name} stage={stage} />;
}
