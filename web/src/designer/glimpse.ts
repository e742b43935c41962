// The few settings that a tile shows.

import type { Schemas } from "../api";
import { asText, isOptions, type Stage } from "../flow";
import type { StageType } from "./stageTypes";

export interface Glimpse {
  option: string;
  value: string;
}

const leading = ["dataset", "path", "topic", "table", "connection", "rename", "window", "over"];
const comparisons: Record<string, string> = {
  equals: "=",
  not_equals: "≠",
  less_than: "<",
  at_most: "≤",
  greater_than: ">",
  at_least: "≥",
};

function summarize(value: unknown, form: Schemas["Form"] | undefined): string {
  if (form?.name === "secret") return "";
  if (Array.isArray(value)) {
    const items = value.map((item) => summarize(item, form?.element));
    return items.filter(Boolean).join(", ");
  }
  if (!isOptions(value)) return asText(value).replace(/\s+/g, " ").trim();
  const options = form?.kind === "list" ? form.element?.options : form?.options;
  if (!options) return Object.keys(value).join(", ");
  const parts = options.map(({ name, form: inner, default: fallback }) => {
    const text = summarize(value[name], inner);
    return name === "op" ? (comparisons[text || (fallback ?? "")] ?? text.replaceAll("_", " ")) : text;
  });
  return parts.filter(Boolean).join(" ");
}

/** Options whose entries each relate two fields, and the sign that goes between them. */
const relations: Record<string, string | undefined> = { rename: "→", keys: "=" };

function summarizeOption(name: string, value: unknown, form: Schemas["Form"] | undefined): string {
  const sign = relations[name];
  if (!sign || !isOptions(value)) return summarize(value, form);
  return Object.entries(value)
    .map(([field, other]) => (field === other ? field : `${field} ${sign} ${asText(other)}`))
    .join(", ");
}

export function glimpseOf({ options }: Stage, type: StageType | undefined): Glimpse[] {
  const forms = new Map(type?.form.options?.map(({ name, form }) => [name, form]));
  const names = new Set([...leading, ...Object.keys(options).filter((name) => forms.has(name))]);
  return [...names]
    .map((name) => ({
      option: name === "conditions" ? "where" : name.replaceAll("_", " "),
      value: summarizeOption(name, options[name], forms.get(name)).slice(0, 120),
    }))
    .filter(({ value }) => value !== "")
    .slice(0, 2);
}
