import type { CodeDiagnostic } from "../code/useEditor";
import type { Check, Path } from "../flow";
import classes from "./forms.module.css";
import { hintInFormWords } from "./wording";

export interface OptionError extends CodeDiagnostic {
  /** Keys and list indexes that lead to the option. */
  path: Path;
  /** Nothing is wrong, but something is yet to be given. */
  isUnset?: boolean;
}

/** Those of a stage; or with none, those of the whole flow. */
export function problemsOf(check: Check | undefined, stage?: string): OptionError[] {
  return (check?.problems ?? [])
    .filter((problem) => problem.stage === stage)
    .map(({ message, hint, level, option = [], needs_setup, value_range }) => ({
      message,
      hint,
      level,
      path: option,
      isUnset: needs_setup,
      from: value_range?.from,
      to: value_range?.to,
    }));
}

/** Those below any of the keys, with paths that start there. */
export function within(problems: OptionError[], ...keys: Path): OptionError[] {
  return problems.flatMap(({ path: [first, ...path], ...problem }) =>
    keys.some((key) => String(key) === String(first)) ? { ...problem, path } : [],
  );
}

/** Those that are below none of the keys. */
export function besides(problems: OptionError[], keys: Path): OptionError[] {
  return problems.filter(({ path: [first] }) => !keys.some((key) => String(key) === String(first)));
}

/** For an editor of the value. One with no place of its own concerns all of it. */
export function diagnosticsOf(problems: OptionError[]): CodeDiagnostic[] {
  return problems
    .filter(({ isUnset }) => !isUnset)
    .map(({ message, hint, level, from = 0, to = Number.MAX_SAFE_INTEGER }) => ({ message, hint, level, from, to }));
}

export function Problems({ problems = [] }: { problems?: Omit<OptionError, "path">[] }) {
  const distinct = new Map(problems.map((problem) => [problem.message, problem]));
  return [...distinct.values()].map(({ message, hint, level, isUnset }) => (
    <p key={message} className={classes.problem} data-mild={level === "warning" || isUnset || undefined}>
      {message.replace(/[^.?]$/, "$&.")} <span>{hint && hintInFormWords(hint)}</span>
    </p>
  ));
}
