import type { Options } from "./types";

export function isOptions(value: unknown): value is Options {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A map, or an empty one for anything else. */
export function asOptions(value: unknown): Options {
  return isOptions(value) ? value : {};
}

/** A scalar's text, or "" for anything else. */
export function asText(value: unknown): string {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? String(value) : "";
}

export function sameName(first: string, second: string): boolean {
  return first.toLowerCase() === second.toLowerCase();
}

/** The old and the new key, if two lists of keys differ in just one place. */
export function renamedKey(before: string[], after: string[]): [string, string] | undefined {
  const [old, ...others] = before.filter((key, index) => key !== after[index]);
  if (old === undefined || others.length > 0 || before.length !== after.length) return undefined;
  return [old, after[before.indexOf(old)] ?? old];
}

/** For plain data. The order of keys counts, as it does in a flow. */
export function sameValue(first: unknown, second: unknown): boolean {
  return first === second || JSON.stringify(first) === JSON.stringify(second);
}
