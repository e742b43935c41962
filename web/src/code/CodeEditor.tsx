import type { ReactElement } from "react";

/** Lines and columns count from 1, columns in characters. */
export interface CodeDiagnostic {
  message: string;
  hint?: string;
  level?: "error" | "warning";
  line?: number;
  column?: number;
  /** In characters. By default, the word at that place. */
  length?: number;
}

export interface CodeEditorProps {
  label: string;
  value: string;
  onChange?: (value: string) => void;
  language?: "yaml" | "json" | "javascript" | "text";
  diagnostics?: CodeDiagnostic[];
  readOnly?: boolean;
}

/** Fills its parent's height. */
export const CodeEditor: (props: CodeEditorProps) => ReactElement | null = () => null;
