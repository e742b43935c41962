import { useQuery } from "@tanstack/react-query";

import { api, unwrap, useWorkspace } from "../api";

export function useCatalog() {
  return useQuery({ queryKey: ["catalog"], queryFn: () => unwrap(api.GET("/api/catalog")), staleTime: Infinity });
}

export function useResources() {
  const { name, path } = useWorkspace();
  return useQuery({
    queryKey: ["resources", name],
    queryFn: () => unwrap(api.GET("/api/workspaces/{workspace}/resources", { params: { path } })),
  });
}
