import { useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap, useWorkspace } from "../api";

export type Topic = Schemas["Topic"];

export const refetchInterval = 2000;

/** `key` starts the keys of all the hub's queries. */
export function useHub() {
  const { path } = useWorkspace();
  return { path, key: ["hub", path.workspace] };
}

export function useTopics() {
  const { path, key } = useHub();
  return useQuery({
    queryKey: [...key, "topics"],
    queryFn: () => unwrap(api.GET("/api/workspaces/{workspace}/topics", { params: { path } })),
    refetchInterval,
  });
}

export function useGenerators() {
  const { path, key } = useHub();
  return useQuery({
    queryKey: [...key, "generators"],
    queryFn: () => unwrap(api.GET("/api/workspaces/{workspace}/generators", { params: { path } })),
    refetchInterval,
  });
}

/** Where events are sent, and a command that sends one. */
export function connectionOf(workspace: string, topic: string, secret = "$PENSTOCK_KEY") {
  const url = `${location.origin}/api/workspaces/${encodeURIComponent(workspace)}/topics/${encodeURIComponent(topic)}/events`;
  const command = `curl '${url}' -H "Authorization: Bearer ${secret}" -H 'Content-Type: application/json' --data-binary '{"hello": "world"}'`;
  return { url, command };
}
