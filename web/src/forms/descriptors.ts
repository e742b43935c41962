export interface Form {
  kind: "scalar" | "choice" | "list" | "map" | "record";
  name?: string;
  choices?: string[];
  element?: Form;
  options?: OptionInfo[];
}

export interface OptionInfo {
  name: string;
  description: string;
  form: Form;
  required?: boolean;
  shorthand?: boolean;
  default?: string;
}

export interface OptionError {
  path: (string | number)[];
  message: string;
  hint?: string;
}
