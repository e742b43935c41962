CREATE TABLE generators (
  id TEXT PRIMARY KEY,
  workspace TEXT NOT NULL REFERENCES workspaces (name) ON DELETE CASCADE,
  topic TEXT NOT NULL,
  kind TEXT NOT NULL,
  rate REAL NOT NULL,
  per TEXT NOT NULL,
  fraud_share REAL NOT NULL,
  started TEXT NOT NULL,
  ends TEXT,
  status TEXT NOT NULL,  -- It stays 'running' while the server is down, and so starts again with it.
  error TEXT
);
