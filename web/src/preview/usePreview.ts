import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Schemas, unwrap, useWorkspace } from "../api";
import { useFlow } from "../flow";

export type Preview = Schemas["Preview"];

/** What calls about the open draft have in common. A viewer sends no text, and so gets the saved draft. */
export function useDraftCall() {
  const { draftId, text } = useFlow();
  const { path, canEdit } = useWorkspace();
  return {
    params: { path: { ...path, draft: draftId } },
    text: canEdit ? text : undefined,
    /** Starts the keys of the queries that depend on the draft's samples. */
    previews: ["preview", path.workspace, draftId],
  };
}

interface PreviewRequest {
  stage: string;
  text?: string;
  reveal?: boolean;
  refresh?: boolean;
  limit?: number;
}

export function fetchPreview(params: ReturnType<typeof useDraftCall>["params"], body: PreviewRequest) {
  return unwrap(api.POST("/api/workspaces/{workspace}/drafts/{draft}/preview", { params, body }));
}

/**
 * Follows the flow's text with no delay. One request is in flight at a time, and edits made meanwhile go in the next.
 * `good` is the last preview that had rows to show.
 */
export function usePreview(stage: string, reveal: boolean) {
  const { params, text: newest, previews } = useDraftCall();
  const [text, setText] = useState(newest);
  const { data, error, isFetching } = useQuery({
    queryKey: [...previews, stage, reveal, text],
    queryFn: () => fetchPreview(params, { stage, text, reveal }),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const [last, setLast] = useState<{ reveal: boolean; answer?: Preview; error?: Error | null; good?: Preview }>({
    reveal,
  });
  if (last.reveal !== reveal) {
    setLast({ reveal });
  } else if (!isFetching && (last.answer !== data || last.error !== error)) {
    setLast({ reveal, answer: data, error, good: data?.status === "ok" ? data : last.good });
  }
  if (!isFetching && text !== newest) setText(newest);
  return { ...last, isFetching };
}
