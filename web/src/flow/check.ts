import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, type Schemas, unwrap, useWorkspace } from "../api";

export type Check = Schemas["Check"];

// Long enough for an edit's preview to be drawn first.
const checkDelayMs = 150;
const retryDelayMs = 3000;

/** Checks the text as it changes. A request for an older text is cancelled. */
export function useCheck(draft: string, newestText: string): Check | undefined {
  const { path, canEdit } = useWorkspace();
  const [text] = useDebouncedValue(newestText, checkDelayMs);
  const { data, refetch } = useQuery({
    queryKey: ["check", path.workspace, draft, text],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST("/api/workspaces/{workspace}/drafts/{draft}/check", {
          params: { path: { ...path, draft } },
          body: canEdit ? { text } : {},
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.error ? retryDelayMs : false),
    gcTime: 0,
  });

  // The result also depends on what the server keeps beside the text, such as parameters' values and connections.
  const mutations = useQueryClient().getMutationCache();
  useEffect(
    () =>
      mutations.subscribe((event) => {
        if (event.type === "updated" && event.action.type === "success") void refetch();
      }),
    [mutations, refetch],
  );
  return data;
}
