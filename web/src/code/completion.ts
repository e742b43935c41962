import { type Completion, type CompletionSource, snippet } from "@codemirror/autocomplete";

import { sameName } from "../flow/values";
import { renderHelp } from "./help";
import { type Field, type InputFields, spellName, type Vocabulary } from "./vocabulary";

const name = String.raw`(?:[\p{L}_][\p{L}\d_]*|\[[^\]]*\]|\{[^}]*\})`;
const qualifiedWord = new RegExp(String.raw`((?:${name}\.)*)([\p{L}\d_]*)$`, "u");
const mention = new RegExp(String.raw`(?:\bFROM|\bJOIN)\s+(${name})\s+(?:AS\s+)?(${name})`, "giu");

const bare = (spelt: string) => spelt.replace(/^[[{]|[\]}]$/g, "");

/** Whether the text ends inside a string or a comment. */
function endsInProse(text: string): boolean {
  return /['`]|--|\/\*/.test(text.replace(/'[^']*'|`[^`]*`|--.*\n|\/\*[^]*?\*\//g, " "));
}

/** The inputs, and those again under the aliases that a query gives them. */
function sourcesIn(text: string, { inputs, keywords }: Vocabulary): InputFields[] {
  const aliases = [...text.matchAll(mention)].flatMap(([, source = "", alias = ""]) => {
    const input = inputs.find((each) => sameName(each.name, bare(source)));
    const isKeyword = keywords.some((keyword) => keyword.split(" ").some((word) => sameName(word, alias)));
    return input && !isKeyword ? { ...input, name: bare(alias) } : [];
  });
  return [...inputs, ...aliases];
}

function offerFields(fields: Field[], vocabulary: Vocabulary): Completion[] {
  const distinct = new Map(fields.map((field) => [field.name.toLowerCase(), field]));
  return [...distinct.values()].map((field) => ({
    label: field.name,
    apply: spellName(field.name, vocabulary),
    detail: field.type ?? "field",
    boost: 3,
  }));
}

function offerFunctions({ functions }: Vocabulary, prefix: string): Completion[] {
  return functions
    .filter((help) => sameName(help.name.slice(0, help.name.lastIndexOf(".") + 1), prefix))
    .map((help) => {
      const label = help.name.slice(prefix.length);
      const apply = help.signature.includes("()") ? `${label}()` : snippet(`${label}(\${})`);
      return { label, apply, detail: "function", info: () => renderHelp(help) };
    });
}

function offerSources(sources: InputFields[], vocabulary: Vocabulary, boost: number): Completion[] {
  return sources.map(({ name }) => ({ label: name, apply: spellName(name, vocabulary), detail: "input", boost }));
}

function offers(text: string, head: string, prefix: string, vocabulary: Vocabulary, isQuery: boolean): Completion[] {
  const sources = isQuery ? sourcesIn(text, vocabulary) : [];
  const fields = vocabulary.inputs.flatMap((input) => input.fields);
  if (prefix) {
    let within: { name: string; fields?: Field[] }[] = [...sources, ...fields];
    for (const [part] of prefix.matchAll(new RegExp(name, "gu"))) {
      within = within.find((each) => sameName(each.name, bare(part)))?.fields ?? [];
    }
    return [...offerFields(within as Field[], vocabulary), ...offerFunctions(vocabulary, prefix)];
  }
  if (isQuery && /\b(FROM|JOIN)\s+$/i.test(head)) return offerSources(vocabulary.inputs, vocabulary, 0);
  // What follows is a new name.
  if (isQuery && /\b(INTO|(?<!\bCAST\s*\([^)]*)AS)\s+$/i.test(head)) return [];
  const qualified = vocabulary.functions.filter((help) => help.name.includes("."));
  return [
    ...offerFields(fields, vocabulary),
    ...offerSources(sources, vocabulary, 2),
    ...offerFunctions(vocabulary, ""),
    ...qualified.map((help) => ({ label: help.name, detail: "function", info: () => renderHelp(help) })),
    ...vocabulary.keywords.map((label) => ({ label, detail: "keyword", boost: isQuery ? 1 : -1 })),
  ];
}

export function completionOf(vocabulary: Vocabulary, isQuery: boolean): CompletionSource {
  return ({ state, pos, explicit }) => {
    const before = state.sliceDoc(0, pos);
    const line = before.slice(before.lastIndexOf("\n") + 1).slice(-200);
    const [parameter] = /\$\{?[\w-]*$/.exec(line) ?? [];
    if (parameter) {
      const isClosed = parameter.startsWith("${") && state.sliceDoc(pos, pos + 1) === "}";
      const options = vocabulary.parameters
        .filter((each) => each.toLowerCase().startsWith(parameter.replace(/^\$\{?/, "").toLowerCase()))
        .map((each) => ({ label: `\${${each}}`, detail: "parameter" }));
      return { from: pos - parameter.length, to: pos + Number(isClosed), options, filter: false };
    }
    const [, prefix = "", word = ""] = qualifiedWord.exec(line) ?? [];
    if (endsInProse(before) || /^\d/.test(word) || (!explicit && !prefix && !word)) return null;
    const head = before.slice(0, pos - word.length).slice(-200);
    const options = offers(state.doc.toString(), head, prefix, vocabulary, isQuery);
    // Once a word is whole, Enter must mean Enter.
    if (!explicit && options.some(({ label }) => sameName(label, word))) return null;
    return { from: pos - word.length, options };
  };
}
