// How a stage's SQL depends on the names of the stages that it reads.

import type { Stage } from "./types";
import { asOptions, asText } from "./values";

const keywords =
  /^(and|as|between|by|case|cross|distinct|else|from|full|group|having|in|inner|into|is|join|left|like|limit|not|null|on|or|order|right|select|then|union|when|where|with)$/i;

function wordPattern(name: string): RegExp {
  return new RegExp(`(?<!\\w)${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?!\\w)`, "gi");
}

/** Whether the stage has SQL that may call an upstream stage by this name. */
export function usesAlias({ options }: Stage, alias: string): boolean {
  const queries = [options, ...Object.values(asOptions(options.routes))].map((each) => asText(asOptions(each).query));
  return queries.some((query) => query.includes("${") || wordPattern(alias).test(query));
}

/**
 * The query with a stream renamed, if that is beyond doubt: the old name stands only after FROM or JOIN, and the new one
 * is a plain word that the query does not hold yet.
 */
export function withStreamRenamed(query: string, old: string, name: string): string | undefined {
  if (!/^[a-z_]\w*$/i.test(name) || keywords.test(name) || wordPattern(name).test(query)) return undefined;
  const namesStream = ({ index }: RegExpExecArray) => {
    const before = query.slice(0, index);
    return (
      /\b(from|join)\s+$/i.test(before.slice(-40)) && !/['"[]/.test(before.replace(/'[^']*'|"[^"]*"|\[[^\]]*\]/g, ""))
    );
  };
  return [...query.matchAll(wordPattern(old))].every(namesStream) ? query.replace(wordPattern(old), name) : undefined;
}
