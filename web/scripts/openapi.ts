// Merges the server's OpenAPI fragments into one description, and writes the web app's types from it.
// Usage: node web/scripts/openapi.ts [OUTPUT.json]
import { existsSync, globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import openapiTS, { astToString, type OpenAPI3 } from "openapi-typescript";
import { parse } from "yaml";

interface Operation {
  operationId?: string;
  tags?: string[];
  parameters?: { name?: string; in?: string }[];
  responses?: Record<string, unknown>;
  security?: unknown[];
}

interface Description {
  paths?: Record<string, Record<string, Operation>>;
  components?: { schemas?: Record<string, unknown>; responses?: Record<string, unknown> };
}

const root = join(import.meta.dirname, "../..");
const problem = { $ref: "#/components/responses/Refusal" };

function fail(file: string, message: string): never {
  console.error(`${relative(root, file)}: error: ${message}`);
  process.exit(1);
}

function read(file: string): Description {
  try {
    return (parse(readFileSync(file, "utf8"), { merge: true, maxAliasCount: -1 }) ?? {}) as Description;
  } catch (error) {
    fail(file, String(error));
  }
}

/** Adds what every operation has, so that no fragment need repeat it. */
function completed(operation: Operation, path: string, area: string): Operation {
  const declared = operation.parameters ?? [];
  const implied = [...path.matchAll(/\{(\w+)\}/g)]
    .map((match) => ({ name: match[1], in: "path", required: true, schema: { type: "string" } }))
    .filter(({ name }) => !declared.some((parameter) => parameter.in === "path" && parameter.name === name));
  const refusals = operation.security?.length === 0 ? {} : { 401: problem, 403: problem };
  return {
    tags: [area],
    ...operation,
    parameters: [...implied, ...declared],
    responses: { ...refusals, default: problem, ...operation.responses },
  };
}

function merge(baseFile: string, fragmentFiles: string[]): Description {
  const base = existsSync(baseFile) ? read(baseFile) : {};
  const paths: NonNullable<Description["paths"]> = {};
  const schemas: Record<string, unknown> = {};
  const owners = new Map<string, string>();
  const claim = (what: string, file: string) => {
    const owner = owners.get(what);
    if (owner) fail(file, `${what} is already in ${relative(root, owner)}`);
    owners.set(what, file);
  };

  for (const file of [baseFile, ...fragmentFiles]) {
    const fragment = file === baseFile ? base : read(file);
    for (const [path, operations] of Object.entries(fragment.paths ?? {})) {
      for (const [method, operation] of Object.entries(operations)) {
        if (!operation.operationId) fail(file, `${method} ${path} has no operationId`);
        claim(`${method} ${path.replaceAll(/\{\w+\}/g, "{}")}`, file);
        claim(`operationId ${operation.operationId}`, file);
        (paths[path] ??= {})[method] = completed(operation, path, basename(dirname(file)));
      }
    }
    for (const [name, schema] of Object.entries(fragment.components?.schemas ?? {})) {
      claim(`schema ${name}`, file);
      schemas[name] = schema;
    }
  }

  const Refusal = {
    description: "The request was refused, or failed",
    content: { "application/json": { schema: { $ref: "#/components/schemas/Refusal" } } },
  };
  const responses = { Refusal, ...base.components?.responses };
  return { ...base, paths, components: { ...base.components, schemas, responses } };
}

function write(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

const fragments = globSync("src/server/*/openapi.yaml", { cwd: root }).map((file) => join(root, file));
const json = JSON.stringify({ openapi: "3.1.0", ...merge(join(root, "src/server/openapi.yaml"), fragments.sort()) });
const types = await openapiTS(JSON.parse(json) as OpenAPI3, { defaultNonNullable: false, silent: true });
write(join(root, "web/src/api/schema.d.ts"), astToString(types));
if (process.argv[2]) write(process.argv[2], json);
