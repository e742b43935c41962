CREATE TABLE users (
  name TEXT PRIMARY KEY COLLATE NOCASE,
  password_hash TEXT,  -- Argon2id. Until there is one, the user logs in by link.
  is_owner BOOLEAN NOT NULL,
  created TEXT NOT NULL
);

CREATE TABLE workspaces (
  name TEXT PRIMARY KEY,
  allowed_folders JSON TEXT NOT NULL DEFAULT '[]',
  created TEXT NOT NULL
);

-- The TLS keys that the server has used. No allowed folder may hold one.
CREATE TABLE key_files (path TEXT PRIMARY KEY);

CREATE TABLE members (
  workspace TEXT NOT NULL REFERENCES workspaces (name) ON DELETE CASCADE,
  user TEXT NOT NULL COLLATE NOCASE REFERENCES users (name) ON DELETE CASCADE,
  role TEXT NOT NULL,
  PRIMARY KEY (workspace, user)
);

CREATE TABLE credentials (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,  -- BLAKE2b of the secret, which is random.
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  user TEXT COLLATE NOCASE REFERENCES users (name) ON DELETE CASCADE,
  workspace TEXT REFERENCES workspaces (name) ON DELETE CASCADE,
  role TEXT,
  topic TEXT,
  created TEXT NOT NULL,
  expires TEXT
);
