import { TextInput, type TextInputProps } from "@mantine/core";
import { useState } from "react";

import type { Field } from "../code/vocabulary";
import { FieldInput } from "./Suggesting";

interface NameInputProps extends Pick<
  TextInputProps,
  "label" | "aria-label" | "placeholder" | "readOnly" | "size" | "variant" | "className"
> {
  value: string;
  /** Returns why not, if the name cannot be used. */
  onRename: (name: string) => string | undefined;
  /** Waits for Enter or for the focus to leave. */
  isDeferred?: boolean;
  /** Those to offer. */
  fields?: Field[];
}

/** A name that other things go by. One that is refused stays in the box with the reason, and changes nothing. */
export function NameInput({ value, onRename, isDeferred, fields, ...input }: NameInputProps) {
  const [draft, setDraft] = useState<{ text: string; base: string; refusal?: string }>();
  const shown = draft?.base === value ? draft : undefined;
  const commit = (text: string) => {
    const refusal = text === value ? undefined : onRename(text);
    setDraft(refusal ? { text, base: value, refusal } : undefined);
  };
  // A key that looks like an integer would jump ahead of the others, and away from the cursor.
  const type = (text: string) => (isDeferred || /^\d*$/.test(text) ? setDraft({ text, base: value }) : commit(text));
  const finish = () => shown && commit(shown.text.trim());
  const props = {
    ...input,
    value: shown?.text ?? value,
    error: shown?.refusal,
    spellCheck: false,
    autoComplete: "off",
    onBlur: finish,
    onKeyDown: ({ key }: { key: string }) => {
      if (key === "Enter") finish();
      if (key === "Escape") setDraft(undefined);
    },
  };
  if (fields) return <FieldInput {...props} fields={fields} onChange={type} />;
  return <TextInput {...props} onChange={(event) => type(event.currentTarget.value)} />;
}
