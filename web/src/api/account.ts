import { useSuspenseQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { api, unwrap, type Schemas } from "./client";

export type Role = Schemas["Role"];

export interface Workspace {
  name: string;
  role: Role;
  /** The role is editor or admin. */
  canEdit: boolean;
  /** For the client: `api.GET("/api/workspaces/{workspace}/drafts", {params: {path}})`. */
  path: { workspace: string };
  /** The address of one of its pages: `link("drafts/" + id)`. */
  link: (page: string) => string;
}

export const WorkspaceContext = createContext<Workspace | null>(null);

/** The workspace of the current address. */
export function useWorkspace(): Workspace {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("useWorkspace is for pages under /w/:workspace");
  return workspace;
}

export const accountKey = ["account"];

async function fetchAccount() {
  const answer = await api.GET("/api/account");
  // The browser is on its way to the login page, so this one waits instead of failing.
  if (answer.response.status === 401 && location.pathname !== "/login") return new Promise<never>(() => undefined);
  return unwrap(Promise.resolve(answer));
}

/** Who is logged in, and their workspaces. */
export function useAccount() {
  return useSuspenseQuery({ queryKey: accountKey, queryFn: fetchAccount, staleTime: 30_000 }).data;
}
