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

/** Who is logged in, and their workspaces. */
export function useAccount() {
  return useSuspenseQuery({ queryKey: accountKey, queryFn: () => unwrap(api.GET("/api/account")), staleTime: 30_000 })
    .data;
}
