// Between a flow's text and its YAML document.

import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  type ScalarTag,
  type Tags,
  visit,
} from "yaml";

import { keyOf, nodeAt } from "./nodes";
import type { Options, Path } from "./types";
import { asOptions, asText } from "./values";

/** Only what JavaScript spells the same way is read as a number. Any other spelling stays text, unquoted. */
const exactNumber: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: /^(?=.{1,15}$)(?!-?0\.0{6})(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*)\.\d*[1-9])$/,
  identify: (value) => typeof value === "number" || typeof value === "bigint",
  resolve: Number,
  stringify: ({ value }) => String(value),
};

function withExactNumbers(tags: Tags): Tags {
  return [...tags.filter((tag) => typeof tag === "string" || !/:(int|float)$/.test(tag.tag)), exactNumber];
}

function parse(text: string): Document {
  return parseDocument(text, { schema: "core", customTags: withExactNumbers, logLevel: "error" });
}

export interface SyntaxProblem {
  message: string;
  line: number;
}

export type Parsed = { document: Document; flow: Options; problem?: undefined } | { problem: SyntaxProblem };

export function parseFlow(text: string): Parsed {
  const document = parse(text);
  const [error] = document.errors;
  if (error) {
    const message = error.code === "MULTIPLE_DOCS" ? "A flow is one YAML document" : error.message;
    return { problem: { message: message.replace(/ at line \d+[^]*/, ""), line: error.linePos?.[0].line ?? 1 } };
  }
  const { contents } = document;
  if (contents && !isMap(contents) && !(isScalar(contents) && contents.value === null)) {
    return { problem: { message: "A flow is a map of keys such as inputs, steps and outputs", line: 1 } };
  }
  try {
    // The copy refuses an alias that holds itself, which nothing else could then walk.
    return { document, flow: asOptions(JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 10_000 })))) };
  } catch (cause) {
    const message = cause instanceof ReferenceError ? cause.message : "An alias refers to something that holds it";
    return { problem: { message, line: 1 } };
  }
}

/** The line, from 1, of the key at the end of a path. */
export function lineOf(text: string, path: Path): number {
  const parent = nodeAt(parse(text), path.slice(0, -1));
  const key = isMap(parent) ? parent.items.find((pair) => keyOf(pair) === path.at(-1))?.key : undefined;
  return text.slice(0, isNode(key) ? (key.range?.[0] ?? 0) : 0).split("\n").length;
}

/** Prints with the indentation and padding that `model` uses. */
export function print(document: Document, model = ""): string {
  // Inside brackets, the engine's parser ends unquoted text at a question mark.
  visit(document, {
    Scalar(_, scalar, ancestors) {
      const isUnquoted = scalar.type === undefined || scalar.type === "PLAIN";
      const isBracketed = ancestors.some((node) => isCollection(node) && node.flow);
      if (isUnquoted && isBracketed && asText(scalar.value).includes("?")) scalar.type = "QUOTE_SINGLE";
    },
  });
  return document.toString({
    indent: /^\w+:.*\n(?:\s*#.*\n)*( +)\w/m.exec(model)?.[1]?.length ?? 2,
    indentSeq: !/^( *)\w+:\n\1- /m.test(model),
    flowCollectionPadding: /: \{ \w/.test(model),
    lineWidth: 0,
  });
}

interface Piece {
  /** The path of the entry that starts it. */
  place: string;
  text: string;
}

/** Cuts text before each line that starts an entry of a block, and before the comments and blank lines that end one. */
function piecesOf(text: string, document = parse(text)): Piece[] {
  const cuts = [{ place: "", start: 0 }];
  const cut = (node: unknown, place: string) => {
    if (!isNode(node) || !node.range) return;
    const start = text.lastIndexOf("\n", node.range[0]) + 1;
    if (start > (cuts.at(-1)?.start ?? 0)) cuts.push({ place, start });
    else Object.assign(cuts.at(-1) ?? {}, { place });
  };
  const walk = (node: unknown, place: string) => {
    if ((!isMap(node) && !isSeq(node)) || node.flow) return;
    const entries = isMap(node)
      ? node.items.map((pair) => ({ head: pair.key, body: pair.value, key: keyOf(pair) }))
      : node.items.map((item, index) => ({ head: item, body: item, key: String(index) }));
    for (const { head, body, key } of entries) {
      cut(head, `${place}/${key}`);
      walk(body, `${place}/${key}`);
    }
  };
  walk(document.contents, "");
  return cuts.flatMap(({ place, start }, index) => {
    const lines = text.slice(start, cuts[index + 1]?.start).split(/(?<=\n)/);
    const end = lines.findLastIndex((line) => !/^\s*(#.*)?\n?$/.test(line)) + 1;
    return [
      { place, text: lines.slice(0, end).join("") },
      { place: `${place}#`, text: lines.slice(end).join("") },
    ];
  });
}

/** Printing evens out spacing and line breaks. This puts the author's back in every entry that did not change. */
function restoreSpelling(written: Piece[], before: string, after: string): string {
  const spellings = new Map(written.map(({ place, text }) => [place, text]));
  const byPlace = new Map<string, string>();
  const byText = new Map<string, string>();
  for (const { place, text } of piecesOf(before)) {
    const spelling = spellings.get(place) ?? text;
    byPlace.set(`${place}\n${text}`, spelling);
    if (text.trim()) byText.set(text, spelling);
  }
  // What lies below a renamed key has a new place, and is known by its text.
  const restore = ({ place, text }: Piece) => byPlace.get(`${place}\n${text}`) ?? byText.get(text) ?? text;
  return piecesOf(after).map(restore).join("");
}

/** The text after a change to its document. Text that does not parse is returned as it is. */
export function editText(original: string, change: (document: Document) => void): string {
  const text = original.replaceAll("\r\n", "\n").replace(/[^\n]$/, "$&\n");
  const parsed = parseFlow(text);
  if (parsed.problem) return original;
  const { document } = parsed;
  const before = print(document, text);
  const written = before === text ? undefined : piecesOf(text, document);
  change(document);
  let after = print(document, text);
  if (after === before) return original;
  if (written) {
    // Uneven indentation can make old and new lines mean something else together.
    const restored = restoreSpelling(written, before, after);
    const reread = parseFlow(restored);
    if (!reread.problem && print(reread.document, text) === print(parse(after), text)) after = restored;
  }
  return original.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after;
}
