import { api, unwrap } from "../api";
import { draftsKey } from "../drafts/NameDialog";
import type { DraftStorage } from "../flow/editor";

const route = "/api/workspaces/{workspace}/drafts/{draft}";

interface DraftPath {
  workspace: string;
  draft: string;
}

export function openDraftKey(id: string) {
  return [...draftsKey, "open", id];
}

export function loadDraft(path: DraftPath) {
  return unwrap(api.GET(route, { params: { path } }));
}

export function renameDraft(path: DraftPath, name: string) {
  return unwrap(api.PATCH(route, { params: { path }, body: { name } }));
}

export function draftStorage(path: DraftPath): DraftStorage {
  return {
    load: () => loadDraft(path),
    async save(body) {
      const answer = api.PUT(route, { params: { path }, body });
      return (await answer).response.status === 409 ? "stale" : unwrap(answer);
    },
  };
}
