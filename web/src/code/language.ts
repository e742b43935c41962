import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { SQLDialect } from "@codemirror/lang-sql";
import { EditorState, type Extension } from "@codemirror/state";
import { keymap } from "@codemirror/view";

import { completionOf } from "./completion";
import { functionHelp } from "./help";
import type { Vocabulary } from "./vocabulary";

const completion = [autocompletion({ icons: false }), keymap.of([{ key: "Tab", run: acceptCompletion }])];

function build(vocabulary: Vocabulary, isQuery: boolean): Extension {
  const isSql = vocabulary.dialect === "sql";
  const { language } = SQLDialect.define({
    keywords: vocabulary.keywords.join(" ").toLowerCase(),
    builtin: vocabulary.functions.map(({ name }) => name.toLowerCase()).join(" "),
    types: isSql ? "bigint float nvarchar datetime bit" : "",
    identifierQuotes: isSql ? '"[' : "`",
    backslashEscapes: !isSql,
    doubleQuotedStrings: !isSql,
    specialVar: isSql ? "@" : "#",
  });
  const data = [{ autocomplete: completionOf(vocabulary, isQuery) }];
  return [language, completion, EditorState.languageData.of(() => data), functionHelp(vocabulary.functions)];
}

const built = { query: new WeakMap<Vocabulary, Extension>(), expression: new WeakMap<Vocabulary, Extension>() };

/** Colours, completion and help. All the editors of one vocabulary share them. */
export function languageOf(vocabulary: Vocabulary, kind: keyof typeof built): Extension {
  const language = built[kind].get(vocabulary) ?? build(vocabulary, kind === "query");
  built[kind].set(vocabulary, language);
  return language;
}
