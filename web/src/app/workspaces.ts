export function workspaceLink(workspace: string, page: string): string {
  return `/w/${encodeURIComponent(workspace)}/${page}`;
}

export const lastWorkspace = {
  get: () => localStorage.getItem("penstock-workspace"),
  set: (name: string) => localStorage.setItem("penstock-workspace", name),
};
