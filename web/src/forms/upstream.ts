import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo, useRef } from "react";

import type { Schemas } from "../api";
import { useCatalog } from "../flow/catalog";
import { type Dialect, type Field, type InputFields, joinPath } from "../code/vocabulary";
import { asOptions, type FlowState, type Stage, useFlow } from "../flow";
import { findStage } from "../flow/stages";
import { sameName } from "../flow/values";
import { fetchPreview, type Preview, useDraftCall } from "../preview/usePreview";
import type { Vocabularies } from "./context";

/** Changes with all that can change a stage's rows, and so not while a later stage is edited. */
function fingerprint({ stages, flow }: FlowState, name: string): string {
  const names = new Set([name]);
  for (const each of names) findStage(stages, each)?.from.forEach(({ stage }) => names.add(stage));
  const options = [...names].map((each) => findStage(stages, each)?.options);
  return JSON.stringify([options, flow.parameters, flow.connections, flow.settings, flow.functions]);
}

/** Lets typing pause first. A query that is superseded meanwhile sends nothing. */
async function settle(signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, 120));
  signal.throwIfAborted();
}

const dataOf = (results: UseQueryResult<Preview>[]) => results.map(({ data }) => data);

/** The newest previews of these stages that worked, with fields but no rows. */
function usePreviews(names: string[]): (Preview | undefined)[] {
  const state = useFlow();
  const { params, text, previews: key } = useDraftCall();
  const previews = useQueries({
    queries: [...new Set(names)].map((stage) => ({
      queryKey: [...key, "fields", stage, fingerprint(state, stage)],
      queryFn: async ({ signal }: { signal: AbortSignal }) => {
        await settle(signal);
        return fetchPreview(params, { stage, text, limit: 0 });
      },
      enabled: findStage(state.stages, stage) !== undefined,
      gcTime: 30_000,
      refetchOnWindowFocus: false,
    })),
    combine: dataOf,
  });
  const lastGood = useRef(new Map<string, Preview>()).current;
  [...new Set(names)].forEach((name, index) => {
    const preview = previews[index];
    if (preview?.status === "ok") lastGood.set(name, preview);
  });
  return names.map((name) => lastGood.get(name));
}

function portOf<Port extends { name: string }>(ports: Port[] = [], name?: string): Port | undefined {
  if (name === undefined && ports.length === 1) return ports[0];
  return ports.find((port) => sameName(port.name, name ?? "output"));
}

/** The check knows declared types, and the sample all else. */
function merged(known: Schemas["StageOutput"] | undefined, observed: Field[] = []): Field[] {
  const declared = (known?.fields ?? []).map(({ name, type }) => ({ name, type, path: joinPath([name]) }));
  const find = (fields: Field[], { name }: Field) => fields.find((field) => sameName(field.name, name));
  return [
    ...observed
      .filter((field) => known?.open !== false || find(declared, field))
      .map((field) => ({ ...field, type: find(declared, field)?.type ?? field.type })),
    ...declared.filter((field) => !find(observed, field)),
  ];
}

/** Keeps a value's identity for as long as its contents stay. */
function useSteady<Data>(data: Data): Data {
  const json = JSON.stringify(data);
  return useMemo(() => JSON.parse(json) as Data, [json]);
}

/** The fields of each stage that this one reads. For an input, which reads none, its own. */
export function useInputFields({ name, role, from }: Stage): InputFields[] {
  const { check } = useFlow();
  const sources = role === "input" ? [{ stage: name, alias: name, port: undefined }] : from;
  const previews = usePreviews(sources.map(({ stage }) => stage));
  return useSteady(
    sources.map(({ stage, alias, port }, index) => {
      const known = portOf(check?.stages.find((each) => each.name === stage)?.outputs, port);
      const observed = portOf(previews[index]?.after, port)?.fields;
      const isComplete = known?.open === false || (observed?.length ?? 0) > 0;
      return { name: alias, fields: merged(known, observed), isComplete };
    }),
  );
}

/** An input's fields before its own declarations apply. */
export function useArrivingFields({ name, role }: Stage): Field[] | undefined {
  return usePreviews(role === "input" ? [name] : [])[0]?.before[0]?.fields;
}

export function vocabulariesOf(
  catalog: Schemas["Catalog"] | undefined,
  { inputs = [], parameters = [], udfs = [], dialect = "sql" }: Partial<Names> = {},
): Vocabularies {
  const own = udfs.map((each) => {
    const name = `udf.${each}`;
    const description = "A JavaScript function of this flow.";
    return { name, family: "This flow's functions", signature: `${name}(...)`, description, example: "", result: "" };
  });
  const sql = [...(catalog?.functions.sql ?? []), ...own];
  const words = dialect === "sql" ? "AND OR NOT IN IS NULL LIKE BETWEEN CASE WHEN THEN ELSE END TRUE FALSE" : "";
  return {
    expression: {
      dialect,
      keywords: words.split(" ").filter(Boolean),
      functions: dialect === "sql" ? sql : (catalog?.functions.dataflow ?? []),
      inputs,
      parameters,
    },
    query: {
      dialect: "sql",
      keywords: catalog?.sql.keywords ?? [],
      functions: [...(catalog?.sql.windows ?? []), ...sql],
      inputs,
      parameters,
    },
  };
}

interface Names {
  inputs: InputFields[];
  parameters: string[];
  udfs: string[];
  dialect: Dialect;
}

const dataflowSteps = ["summarize", "analyze"];

export function useVocabularies(inputs: InputFields[], stage?: Stage): Vocabularies {
  const { flow } = useFlow();
  const catalog = useCatalog().data;
  const speaksDataflow =
    asOptions(flow.settings).expressions === "dataflow" || dataflowSteps.includes(stage?.type ?? "");
  const names = useSteady<Names>({
    inputs,
    parameters: Object.entries(asOptions(flow.parameters)).flatMap(([name, each]) =>
      asOptions(each).sensitive ? [] : name,
    ),
    udfs: Object.keys(asOptions(flow.functions)),
    dialect: speaksDataflow ? "dataflow" : "sql",
  });
  return useMemo(() => vocabulariesOf(catalog, names), [catalog, names]);
}
