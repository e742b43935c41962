import { Autocomplete, type AutocompleteProps, type ComboboxItem, Group, TagsInput, Text } from "@mantine/core";
import type { TagsInputProps } from "@mantine/core";
import { useState } from "react";

import { type Field, joinPath, withNested } from "../code/vocabulary";
import { sameName } from "../flow/values";
import { FieldIcon } from "./FieldIcon";

interface SuggestingProps extends Omit<AutocompleteProps, "data" | "value"> {
  value: string;
  suggestions: string[];
}

/** Free text with suggestions: all of them until something is typed, and none once it is one of them. */
export function SuggestingInput({ suggestions, onChange, ...input }: SuggestingProps) {
  const [isOpen, setOpen] = useState(false);
  const [typed, setTyped] = useState("");
  const matches = [...new Set(suggestions)].filter((each) => each.toLowerCase().includes(typed.toLowerCase()));
  return (
    <Autocomplete
      {...input}
      comboboxProps={{ keepMounted: false, ...input.comboboxProps }}
      data={matches}
      filter={({ options, limit }) => options.slice(0, limit)}
      limit={200}
      openOnFocus={false}
      dropdownOpened={isOpen && !matches.some((each) => each === typed)}
      onDropdownOpen={() => setOpen(true)}
      onDropdownClose={() => setOpen(false)}
      onClick={() => setTyped("")}
      onBlur={(event) => {
        setOpen(false);
        setTyped("");
        input.onBlur?.(event);
      }}
      onChange={(text) => {
        setTyped(text);
        onChange?.(text);
      }}
    />
  );
}

/** `/a/b`, as other tools write a path, is `a.b`. */
export function asFieldPath(text: string): string {
  return /^(\/[^/]+)+$/.test(text) ? joinPath(text.slice(1).split("/")) : text;
}

export function findField(fields: Field[], path: string): Field | undefined {
  return withNested(fields).find((field) => sameName(field.path, path));
}

function fieldOptions(fields: Field[]) {
  const byPath = new Map(withNested(fields).map((field) => [field.path, field]));
  const renderOption = ({ option }: { option: Pick<ComboboxItem, "value"> }) => (
    <Group gap={6} wrap="nowrap" w="100%">
      <FieldIcon type={byPath.get(option.value)?.type} />
      {option.value}
      <Text span size="xs" c="dimmed" ml="auto" pl="sm" aria-hidden>
        {byPath.get(option.value)?.type}
      </Text>
    </Group>
  );
  return { paths: [...byPath.keys()], renderOption };
}

interface FieldInputProps extends Omit<SuggestingProps, "suggestions"> {
  fields: Field[];
}

/** Any name can be typed, as rows may have fields that the sample lacks. */
export function FieldInput({ fields, onChange, ...input }: FieldInputProps) {
  const { paths, renderOption } = fieldOptions(fields);
  const [typed, setTyped] = useState<string>();
  const type = findField(fields, input.value)?.type;
  return (
    <SuggestingInput
      {...input}
      value={typed !== undefined && asFieldPath(typed) === input.value ? typed : input.value}
      placeholder={input.placeholder ?? (paths.length > 0 ? "Pick a field" : "A field's name")}
      suggestions={paths}
      renderOption={renderOption}
      rightSection={type && <FieldIcon type={type} />}
      rightSectionPointerEvents="none"
      comboboxProps={{ width: 280, position: "bottom-start" }}
      onChange={(text) => {
        setTyped(text);
        onChange?.(asFieldPath(text));
      }}
    />
  );
}

interface TagListProps extends Omit<TagsInputProps, "data" | "onChange"> {
  fields: Field[];
  onChange: (values: string[]) => void;
}

/** Several values, each ended by Enter or picked from the fields. */
export function TagList({ fields, onChange, ...input }: TagListProps) {
  const { paths, renderOption } = fieldOptions(fields);
  const [isOpen, setOpen] = useState(false);
  return (
    <TagsInput
      {...input}
      data={paths}
      renderOption={renderOption}
      limit={200}
      withPillsReorder
      onSearchChange={(search) => search && setOpen(true)}
      openOnFocus={false}
      wrapperProps={{
        onClick: ({ target }) =>
          target instanceof HTMLElement && !target.closest("button, [role=option]") && setOpen(true),
      }}
      isDuplicate={(value, values) => values.includes(value)}
      dropdownOpened={isOpen}
      onDropdownOpen={() => setOpen(true)}
      onDropdownClose={() => setOpen(false)}
      onChange={(values) => {
        setOpen(false);
        onChange(values);
      }}
    />
  );
}
