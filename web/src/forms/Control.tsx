import { Button } from "@mantine/core";
import { useId, useState } from "react";

import { asText } from "../flow";
import { ListControl, MapControl } from "./Collections";
import { OperandControl, OperatorControl } from "./ConditionControls";
import { type ControlProps, useFields, useInputProps, useSurroundings } from "./context";
import { elementOf, type Form, itemsOf, scalarOf, writeItems } from "./descriptors";
import { FieldsEditor } from "./FieldsEditor";
import classes from "./forms.module.css";
import { Help, plainText } from "./Help";
import { Problems } from "./Problems";
import { RecordControl } from "./RecordControl";
import { RegistryControl } from "./ResourceControls";
import { isSwitch, ScalarControl } from "./ScalarControl";
import { asFieldPath, TagList } from "./Suggesting";
import { AddAllButton } from "./EntryParts";
import { ParameterLinks, ValueMenu } from "./ValueMenu";
import { missingOption } from "./wording";

/** Whether one input edits it, and so shows no problems itself. */
export function isSimple(form: Form): boolean {
  if (form.kind === "list") return elementOf(form).kind === "scalar" && elementOf(form).name !== "expression";
  return form.kind === "scalar" || form.kind === "choice";
}

function TagsControl(props: ControlProps) {
  const { form, value, look, onChange } = props;
  const input = useInputProps(props);
  const fields = useFields(props);
  const kind = elementOf(form).name;
  const values = itemsOf(value).map(asText);
  const [wantsSeveral, setWantsSeveral] = useState(false);
  // The picker takes one topic, which is what most stages read.
  if (kind === "topic" && values.length <= 1 && !wantsSeveral) {
    return (
      <>
        <ScalarControl {...props} form={elementOf(form)} value={values[0]} />
        {values.length > 0 && !input.readOnly && (
          <Button size="compact-xs" variant="subtle" mt={4} onClick={() => setWantsSeveral(true)}>
            Add another topic
          </Button>
        )}
      </>
    );
  }
  const write = (texts: string[]) =>
    onChange(writeItems(kind === "field" ? texts.map(asFieldPath) : texts.map(scalarOf), value ?? []));
  const missing = fields.map(({ path }) => path).filter((path) => !values.includes(path));
  return (
    <>
      <TagList
        {...input}
        placeholder={input.placeholder ?? (kind === "field" ? "Pick fields" : "Enter after each")}
        fields={kind === "field" ? fields : []}
        splitChars={kind === "count" ? [",", " "] : []}
        value={values}
        onChange={write}
      />
      {look.addAll && !input.readOnly && (
        <div className={classes.buttons}>
          <AddAllButton disabled={missing.length === 0} onClick={() => write([...values, ...missing])} />
        </div>
      )}
    </>
  );
}

export function Control(props: ControlProps) {
  const { form, look } = props;
  if (look.control === "operator") return <OperatorControl {...props} />;
  if (look.control === "operand") return <OperandControl {...props} />;
  if (form.kind === "list") return isSimple(form) ? <TagsControl {...props} /> : <ListControl {...props} />;
  if (form.kind === "record") return look.resource ? <RegistryControl {...props} /> : <RecordControl {...props} />;
  if (form.kind !== "map") return <ScalarControl {...props} />;
  const declaresFields = props.path.at(-1) === "fields" && elementOf(form).kind === "record";
  return declaresFields ? <FieldsEditor {...props} /> : <MapControl {...props} />;
}

interface LabelledProps extends ControlProps {
  help: string;
  /** Help is a tooltip, as entries would repeat it. */
  isCompact: boolean;
}

/** A control with its label, help and problems. */
export function LabelledControl({ help, isCompact, ...props }: LabelledProps) {
  const id = useId();
  const { readOnly } = useSurroundings();
  const simple = isSimple(props.form);
  const description = help && !isCompact && (
    <p className={classes.help}>
      <Help text={help} />
    </p>
  );
  const Label = simple ? "label" : "span";
  return (
    <div
      className={classes.option}
      data-option={props.path.join(".")}
      data-narrow={props.look.narrow}
      data-switch={isSwitch(props) || undefined}
      {...(!simple && { role: "group", "aria-label": props.label })}
    >
      <div className={classes.label} title={isCompact ? plainText(help) : undefined}>
        <Label htmlFor={simple ? id : undefined}>{props.label}</Label>
        {props.required && <span className={classes.required} aria-hidden title="Required" />}
        {simple && !readOnly && <ValueMenu {...props} />}
      </div>
      {!simple && description}
      <Control {...props} id={id} />
      {simple && <ParameterLinks value={props.value} />}
      {simple && <Problems problems={props.problems.map(reworded)} />}
      {simple && description}
    </div>
  );
}

/** Beside an empty control, its name and description need no repeating. */
export function reworded(problem: ControlProps["problems"][number]) {
  const isMissing = problem.isUnset && missingOption(problem.message) !== undefined;
  return isMissing ? { ...problem, message: "Required", hint: "" } : problem;
}
