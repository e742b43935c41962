import { asText } from "../flow";
import { type ControlProps, useFields, useInputProps } from "./context";
import { itemsOf, scalarOf, writeItems } from "./descriptors";
import { ChoiceControl, ScalarControl } from "./ScalarControl";
import { findField, SuggestingInput, TagList } from "./Suggesting";

const ofOrder = ["less_than", "at_most", "greater_than", "at_least"];
const ofText = ["contains", "not_contains", "starts_with", "ends_with"];
const ofLists = ["in", "not_in"];
export const withoutOperand = ["is_null", "is_not_null"];

const unsuited = {
  string: ofOrder,
  int: ofText,
  float: ofText,
  decimal: ofText,
  datetime: ofText,
  date: ofText,
  boolean: [...ofOrder, ...ofText, ...ofLists],
  record: ["equals", "not_equals", ...ofOrder, ...ofText, ...ofLists],
  array: ["equals", "not_equals", ...ofOrder, ...ofText, ...ofLists],
};

function useTestedType(props: ControlProps) {
  return findField(useFields(props), asText(props.record.field))?.type;
}

/** Offers the tests that suit the field's type, or all if that is unknown. */
export function OperatorControl(props: ControlProps) {
  const type = useTestedType(props);
  if (asText(props.value).includes("$")) return <ScalarControl {...props} />;
  const choices = (props.form.choices ?? []).filter((choice) => !type || !unsuited[type].includes(choice));
  return <ChoiceControl {...props} choices={choices} />;
}

export function OperandControl(props: ControlProps) {
  const type = useTestedType(props);
  const input = useInputProps(props);
  const values = itemsOf(props.value).map(asText);
  // Beside text, 5 must stay text, or each row that is no number would be rejected.
  const write = (texts: string[]) => props.onChange(writeItems(type === "string" ? texts : texts.map(scalarOf), null));
  if (ofLists.includes(asText(props.record.op)) || values.length > 1) {
    return (
      <TagList {...input} placeholder="Enter after each" fields={[]} splitChars={[]} value={values} onChange={write} />
    );
  }
  const example = type === "datetime" ? "2024-03-05T10:00Z" : type === "date" ? "2024-03-05" : undefined;
  return (
    <SuggestingInput
      {...input}
      placeholder={example}
      suggestions={type === "boolean" ? ["true", "false"] : []}
      value={values[0] ?? ""}
      onChange={(text) => write(text === "" ? [] : [text])}
    />
  );
}
