CREATE TABLE drafts (
  id TEXT PRIMARY KEY,
  workspace TEXT NOT NULL REFERENCES workspaces (name) ON DELETE CASCADE,
  name TEXT NOT NULL,
  text TEXT NOT NULL,
  revision INTEGER NOT NULL,
  created TEXT NOT NULL,
  updated TEXT NOT NULL,
  updated_by TEXT NOT NULL,
  UNIQUE (workspace, name)
);
