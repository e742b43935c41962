// A folder's path ends in a slash, or is empty for the workspace's own.

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

export function nameOf(path: string): string {
  return path.replace(/\/$/, "").split("/").at(-1) ?? "";
}

/** The workspace's page that shows a folder, or a file in its folder. */
export function filesPage(path: string): string {
  return path ? `files?${new URLSearchParams({ path })}` : "files";
}
