import { createContext, use } from "react";

import type { Field, InputFields, Vocabulary } from "../code/vocabulary";
import type { Options, Path, Stage, Value } from "../flow";
import type { Form } from "./descriptors";
import type { Look } from "./looks";
import type { OptionError } from "./Problems";

export interface Vocabularies {
  expression: Vocabulary;
  query: Vocabulary;
}

/** What a form knows when it edits a part of the open flow. */
export interface Design {
  /** Starts the names of the parameters that the form makes. */
  owner: string;
  vocabularies: Vocabularies;
  inputs: InputFields[];
  stage?: Stage;
  /** Of an input: its fields as they arrive. */
  arriving?: Field[];
}

export interface Surroundings {
  readOnly: boolean;
  storedSecrets: string[];
  /** What holds unless it is set, as from a connection. */
  inherited: Options;
  design?: Design;
}

export const SurroundingsContext = createContext<Surroundings>({ readOnly: false, storedSecrets: [], inherited: {} });

export function useSurroundings(): Surroundings {
  return use(SurroundingsContext);
}

export interface ControlProps {
  form: Form;
  value: Value | undefined;
  onChange: (value: Value | undefined) => void;
  /** Its accessible name. */
  label: string;
  look: Look;
  path: Path;
  /** Their paths start at this value. */
  problems: OptionError[];
  /** The options beside it. */
  record: Options;
  /** What it counts as while it is not set. */
  fallback?: string;
  required?: boolean;
  id?: string;
}

/** The fields that a control offers. */
export function useFields({ look, record }: Pick<ControlProps, "look" | "record">): Field[] {
  const fields = useSurroundings().design?.inputs[look.side ?? 0]?.fields ?? [];
  return look.isNewName ? [] : (look.fields?.(fields, record) ?? fields);
}

/** What every Mantine input takes from its control. */
export function useInputProps({ id, label, look, problems, fallback, required }: ControlProps) {
  return {
    id,
    "aria-label": label,
    "aria-required": required,
    "aria-description": problems[0]?.message,
    error: problems.some(({ level, isUnset }) => level !== "warning" && !isUnset),
    placeholder: fallback ?? look.placeholder,
    readOnly: useSurroundings().readOnly,
  };
}
