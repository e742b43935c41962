import { Button } from "@mantine/core";

import { asText, type Options, type Path } from "../flow";
import { withoutOperand } from "./ConditionControls";
import { type ControlProps, useSurroundings } from "./context";
import { LabelledControl } from "./Control";
import { type Form, isGiven, itemsOf, type OptionInfo, recordOf, withoutUnset, writeRecord } from "./descriptors";
import classes from "./forms.module.css";
import { inWords, type Look, lookOf } from "./looks";
import { besides, type OptionError, Problems, within } from "./Problems";
import { choicesOf } from "./ScalarControl";

export interface ShownOption extends OptionInfo {
  look: Look;
  fallback: string | undefined;
  applies: boolean;
}

function describe(form: Form, scope: string, record: Options, inherited: Options): ShownOption[] {
  const options = (form.options ?? []).map((option) => {
    const look = lookOf(scope, option.name);
    const shared = itemsOf(inherited[option.name]).map(asText).join(", ");
    const required = option.required && !isGiven(inherited[option.name]);
    return { ...option, look, required, fallback: shared || (look.implied?.(record) ?? option.default) };
  });
  const applies = ({ when, control }: Look) => {
    if (control === "operand") return !withoutOperand.includes(asText(record.op));
    const other = options.find(({ name }) => name === when?.[0]);
    if (!when || !other) return true;
    const text = asText(record[other.name]) || (other.fallback ?? "");
    return text.includes("$") || when[1].includes(text.toLowerCase());
  };
  return options.map((option) => ({ ...option, applies: applies(option.look) }));
}

export interface RecordProps {
  form: Form;
  /** The stage's type, or the name of the option that holds the record. */
  scope: string;
  record: Options;
  onChange: (record: Options) => void;
  path: Path;
  problems: OptionError[];
}

/** The options that are set, apply or have a problem, in their order. */
export function useShownOptions({ form, scope, record, path, problems }: RecordProps): ShownOption[] {
  const { design, inherited } = useSurroundings();
  const dialect = design?.vocabularies.expression.dialect ?? "sql";
  return describe(form, scope, record, path.length === 0 ? inherited : {})
    .filter(({ name, look, applies }) => {
      if (isGiven(record[name]) || within(problems, name).length > 0) return true;
      return applies && (look.shown?.(record, dialect) ?? true);
    })
    .toSorted((first, second) => (first.look.order ?? 0) - (second.look.order ?? 0));
}

/** A choice takes with it the options that only the one before had a use for, which the engine would refuse. */
function withOption({ form, scope, record }: RecordProps, option: OptionInfo, value: Options[string]) {
  const { name } = option;
  const next = { ...record, [name]: value };
  if (!choicesOf(option) || !isGiven(value)) return withoutUnset(next);
  for (const { look, applies, ...other } of describe(form, scope, next, {})) {
    if (!applies && (look.when?.[0] ?? "op") === name) next[other.name] = undefined;
  }
  return withoutUnset(next);
}

export function OptionList({ options, ...props }: RecordProps & { options: ShownOption[] }) {
  const { record, path, problems } = props;
  return options.map((option) => (
    <LabelledControl
      key={option.name}
      form={option.form}
      look={option.look}
      label={option.look.label ?? inWords(option.name)}
      help={option.look.help ?? option.description}
      isCompact={path.length > 1}
      required={option.required}
      fallback={option.fallback}
      value={record[option.name]}
      record={record}
      path={[...path, option.name]}
      problems={within(problems, option.name)}
      onChange={(value) => props.onChange(withOption(props, option, value))}
    />
  ));
}

/** The problems that no control shows. A key that the form does not know can be removed here. */
export function StrayProblems({ options, problems, record, onChange }: RecordProps & { options: ShownOption[] }) {
  const { readOnly } = useSurroundings();
  const names = options.map(({ name }) => name);
  return besides(problems, names).map((problem, index) => {
    const key = String(problem.path[0]);
    return (
      <div key={index} className={classes.stray}>
        <Problems problems={[problem]} />
        {problem.message.startsWith("Unknown key") && key in record && !readOnly && (
          <Button
            size="compact-xs"
            variant="default"
            mt={4}
            onClick={() => onChange(withoutUnset({ ...record, [key]: undefined }))}
          >
            Remove {key}
          </Button>
        )}
      </div>
    );
  });
}

export function RecordControl({ form, value, onChange, path, problems, scope }: ControlProps & { scope?: string }) {
  const props: RecordProps = {
    form,
    scope: scope ?? String(path.at(-1)),
    record: recordOf(form, value),
    onChange: (record) => onChange(writeRecord(form, record, value)),
    path,
    problems,
  };
  const options = useShownOptions(props);
  return (
    <div className={classes.record} data-framed={scope === undefined || undefined}>
      <OptionList {...props} options={options} />
      <StrayProblems {...props} options={options} />
    </div>
  );
}
