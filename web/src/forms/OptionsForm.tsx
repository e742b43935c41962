import type { ReactElement } from "react";
import type { Form, OptionError } from "./descriptors";

export interface OptionsFormProps {
  /** A record's form, such as a stage type's. */
  form: Form;
  value: Record<string, unknown>;
  onChange: (value: Record<string, unknown>) => void;
  errors?: OptionError[];
  /** Secrets, by dotted path, that are stored elsewhere and so are absent from `value`. */
  storedSecrets?: string[];
  readOnly?: boolean;
}

export const OptionsForm: (props: OptionsFormProps) => ReactElement | null = () => null;
