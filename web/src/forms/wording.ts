import type { Schemas } from "../api";
import { choiceInWords, inWords, lookOf } from "./looks";

type Wording = Pick<Schemas["Problem"], "message" | "hint">;

/** The option that a problem says is yet to be given. */
export function missingOption(message: string): string | undefined {
  return /^'(\w+)' is (missing|empty)/.exec(message)?.[1];
}

/** A hint that spells a choice as YAML does, such as 'keep: all', gets the words of its control. */
export function hintInFormWords(hint: string): string {
  return hint
    .replace("Add 'where' or 'conditions'.", "Add one, or type an expression.")
    .replace(
      /'([a-z_]+): ([a-z_]+)'/g,
      (_, key: string, value: string) => `“${inWords(key)}: ${choiceInWords(value)}”`,
    );
}

/** Calls a missing option by its label in the form of that type of stage, where the engine gives its key. */
export function inFormWords(problem: Wording, stageType = ""): Wording {
  const option = missingOption(problem.message);
  if (option === undefined) return { message: problem.message, hint: hintInFormWords(problem.hint) };
  const label = lookOf(stageType, option).label ?? inWords(option);
  return { message: `“${label}” is not set`, hint: problem.hint.replace(`${option}: `, "") };
}
