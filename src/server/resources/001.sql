CREATE TABLE resources (
  workspace TEXT NOT NULL REFERENCES workspaces (name) ON DELETE CASCADE,
  name TEXT NOT NULL COLLATE NOCASE,
  kind TEXT NOT NULL,
  description TEXT NOT NULL,
  enabled BOOLEAN NOT NULL,
  options JSON TEXT NOT NULL,
  secrets TEXT NOT NULL,  -- Sealed.
  PRIMARY KEY (workspace, name)
);
