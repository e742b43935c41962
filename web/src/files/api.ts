import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, ApiError, unwrap, useAction, useWorkspace, type Schemas } from "../api";
import { confirm } from "../ui";

export type Entry = Schemas["FileEntry"];

export const pageSize = 100;

/** What the keys of all queries about the workspace's files start with. */
export function useFilesKey() {
  return ["files", useWorkspace().name] as const;
}

export function useRoots() {
  const { path } = useWorkspace();
  return useQuery({
    queryKey: [...useFilesKey(), "roots"],
    queryFn: () => unwrap(api.GET("/api/workspaces/{workspace}/files/roots", { params: { path } })),
  });
}

function useListFolder() {
  const { path } = useWorkspace();
  return (query: { path: string; contains?: string; offset?: number; limit?: number }) =>
    unwrap(api.GET("/api/workspaces/{workspace}/files", { params: { path, query } }));
}

/** A page of a folder, counted from 1, kept current as output arrives. */
export function useFolder(folder: string, contains: string, page: number) {
  const list = useListFolder();
  return useQuery({
    queryKey: [...useFilesKey(), "folder", folder, contains, page],
    queryFn: () => list({ path: folder, contains, offset: (page - 1) * pageSize, limit: pageSize }),
    refetchInterval: ({ state }) => (state.error instanceof ApiError && state.error.status > 0 ? false : 1500),
    placeholderData: keepPreviousData,
  });
}

/** Asks before a file is replaced. Resolves to whether to overwrite, or to undefined if the user declines. */
export function useAskToReplace() {
  const list = useListFolder();
  return async (folder: string, name: string) => {
    const { entries } = await list({ path: folder, contains: name, limit: 1000 });
    if (!entries.some((entry) => entry.name === name)) return false;
    const message = "This folder has a file of that name. What it holds will be lost.";
    return (await confirm({ title: `Replace ${name}?`, message, action: "Replace" })) || undefined;
  };
}

export function useUpload(folder: string, onUploaded?: (entry: Entry) => void) {
  const { path } = useWorkspace();
  const askToReplace = useAskToReplace();
  return useAction(
    async (files: File[]) => {
      let last: Entry | undefined;
      for (const file of files) {
        const overwrite = await askToReplace(folder, file.name);
        if (overwrite === undefined) continue;
        last = await unwrap(
          api.PUT("/api/workspaces/{workspace}/files/content", {
            params: { path, query: { path: folder + file.name, overwrite } },
            headers: { "Content-Type": "application/octet-stream" },
            body: "",
            bodySerializer: () => file,
          }),
        );
      }
      return last;
    },
    { refresh: useFilesKey(), onSuccess: (last) => last && onUploaded?.(last) },
  );
}

/** Asks first. */
export function useDeleteEntry(beforehand: (entry: Entry) => void) {
  const { path } = useWorkspace();
  const warnings = {
    file: "It cannot be brought back.",
    folder: "All that it holds goes with it, and cannot be brought back.",
    open: "A job has not finished this file. If that job is to go on, it needs the file, and will fail without it.",
  };
  return useAction(
    async (entry: Entry) => {
      if (!(await confirm({ title: `Delete ${entry.name}?`, message: warnings[entry.kind], action: "Delete" }))) return;
      beforehand(entry);
      const query = { path: entry.path, recursive: entry.kind === "folder" };
      await unwrap(api.DELETE("/api/workspaces/{workspace}/files", { params: { path, query } }));
    },
    { refresh: [...useFilesKey(), "folder"] },
  );
}
