import { type Icon, IconPlugConnected, IconSchema, IconTable } from "@tabler/icons-react";

import { api, type Schemas, unwrap, useAction, useWorkspace } from "../api";

export type Resource = Schemas["Resource"];
export type ResourceInput = Schemas["ResourceInput"];
export type Kind = Schemas["ResourceKind"];

export const kinds: Record<Kind, { title: string; plural: string; icon: Icon; purpose: string }> = {
  connection: {
    title: "Connection",
    plural: "Connections",
    icon: IconPlugConnected,
    purpose: "An address and credentials, or a folder",
  },
  registry: { title: "Registry", plural: "Registries", icon: IconSchema, purpose: "A server of Avro schemas" },
  dataset: { title: "Dataset", plural: "Datasets", icon: IconTable, purpose: "A file or topic, and its format" },
};
export const allKinds = Object.keys(kinds) as Kind[];

/** What an editor starts with. */
export function inputOf({ name, kind, description, options }: Resource): ResourceInput {
  return { name, kind, description, options };
}

export function useResourceKey() {
  return ["resources", useWorkspace().name];
}

/** Replaces `saved`, or adds a resource if there is none. */
export function useSaveResource(saved: Resource | undefined, onSuccess: (resource: Resource) => void) {
  const { path } = useWorkspace();
  return useAction(
    (body: ResourceInput) =>
      unwrap(
        saved
          ? api.PUT("/api/workspaces/{workspace}/resources/{resource}", {
              params: { path: { ...path, resource: saved.name } },
              body,
            })
          : api.POST("/api/workspaces/{workspace}/resources", { params: { path }, body }),
      ),
    { refresh: useResourceKey(), inlineError: true, onSuccess },
  );
}
