import { Select } from "@mantine/core";
import { IconArrowsUpDown, IconX } from "@tabler/icons-react";

import type { Schemas } from "../api";
import { type Stage, type Upstream, useFlow } from "../flow";
import { sourceOf } from "../flow/stages";
import { sameName } from "../flow/values";
import { connect, connectionProblem, redirected, setUpstreams, type Source } from "../flow/wiring";
import { IconButton } from "../ui";
import classes from "./forms.module.css";
import { NameInput } from "./NameInput";
import { type OptionError, Problems } from "./Problems";

interface SourcesProps {
  stage: Stage;
  type: Schemas["StageType"];
  problems: OptionError[];
}

function holdsQuery({ name, element, options = [] }: Schemas["Form"]): boolean {
  return name === "query" || (element ? holdsQuery(element) : options.some(({ form }) => holdsQuery(form)));
}

/** What a stage reads, and for SQL the names by which it calls them. */
export function Sources({ stage, type, problems }: SourcesProps) {
  const { stages, check, edit, readOnly } = useFlow();
  const { from } = stage;
  const { most = Infinity, least } = type.arity;
  const hasAliases = holdsQuery(type.form);
  const write = (upstreams: Upstream[]) => edit((document) => setUpstreams(document, stage, upstreams));

  const sources = stages
    .filter(({ role }) => role !== "output" || type.watches)
    .flatMap(({ name }): Source[] => {
      const outputs = check?.stages.find((each) => each.name === name)?.outputs ?? [];
      if (outputs.length <= 1 || type.watches) return [{ stage: name }];
      return outputs.map((output) => ({ stage: name, port: output.name === "output" ? undefined : output.name }));
    })
    .filter((source) => !connectionProblem(stages, source, stage));
  const rename = (index: number, upstream: Upstream, alias: string) => {
    if (!alias) return "It needs a name.";
    if (from.some((other) => other !== upstream && sameName(other.alias, alias))) return "That name is taken.";
    write(from.with(index, { ...upstream, alias }));
    return undefined;
  };
  const labelOf = (index: number) =>
    most === 1 ? "Reads from" : most === 2 ? (index === 0 ? "Left input" : "Right input") : `Input ${index + 1}`;

  return (
    <div className={classes.option} data-option="from">
      <div className={classes.label}>
        <span>{most === 2 ? "Left and right input" : "Reads from"}</span>
        {least > 0 && <span className={classes.required} aria-hidden title="Required" />}
      </div>
      <div className={classes.entries}>
        {[...from, ...(from.length < most && !readOnly ? [undefined] : [])].map((upstream, index) => (
          <div key={index} className={classes.source}>
            <Select
              aria-label={labelOf(index)}
              placeholder={index > 0 ? "Add another stage" : type.watches ? "The whole flow" : "Pick a stage"}
              data={[...new Set([...(upstream ? [upstream] : []), ...sources].map(sourceOf))]}
              value={upstream ? sourceOf(upstream) : null}
              nothingFoundMessage="No other stage can feed this one"
              allowDeselect={false}
              readOnly={readOnly}
              onChange={(picked) => {
                const source = sources.find((each) => sourceOf(each) === picked);
                if (!source) return;
                if (upstream) write(from.with(index, redirected(stage, upstream, source)));
                else edit((document) => connect(document, source, stage.name, most));
              }}
            />
            {upstream && hasAliases && (
              <>
                <span>as</span>
                <NameInput
                  aria-label={`Alias of input ${index + 1}`}
                  value={upstream.alias}
                  readOnly={readOnly}
                  isDeferred
                  onRename={(alias) => rename(index, upstream, alias)}
                />
              </>
            )}
            {upstream && !readOnly && most === 2 && index === 1 && (
              <IconButton
                label="Swap left and right"
                icon={IconArrowsUpDown}
                size="sm"
                onClick={() => write(from.toReversed())}
              />
            )}
            {upstream && !readOnly && index === 0 && most === 2 && from.length === 2 && (
              <span className={classes.gap} />
            )}
            {upstream && !readOnly && most > 1 && (
              <IconButton
                label={`Disconnect ${sourceOf(upstream)}`}
                icon={IconX}
                size="sm"
                onClick={() => write(from.toSpliced(index, 1))}
              />
            )}
          </div>
        ))}
      </div>
      <Problems problems={problems.map((each) => (each.isUnset ? { ...each, message: "Required", hint: "" } : each))} />
    </div>
  );
}
