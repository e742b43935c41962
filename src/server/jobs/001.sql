CREATE TABLE jobs (
  id TEXT PRIMARY KEY,
  draft TEXT NOT NULL UNIQUE REFERENCES drafts (id) ON DELETE CASCADE,
  status TEXT NOT NULL,
  settings JSON TEXT NOT NULL,
  created_at TEXT NOT NULL,
  -- What it was last started with. A run lasts from one start to its end, through any restarts.
  run TEXT,
  start JSON TEXT,
  text TEXT,
  snapshot JSON TEXT,
  started_at TEXT,
  ended_at TEXT,
  restarts INTEGER NOT NULL DEFAULT 0,
  failure JSON TEXT,
  -- What its workers have told.
  live BOOLEAN,
  has_checkpoint BOOLEAN NOT NULL DEFAULT 0,
  totals JSON TEXT,
  detail JSON TEXT
);

CREATE TABLE job_errors (
  id INTEGER PRIMARY KEY,
  job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
  run TEXT NOT NULL,
  level TEXT NOT NULL,
  stage TEXT NOT NULL,
  message TEXT NOT NULL,
  hint TEXT NOT NULL,
  rejects_rows BOOLEAN NOT NULL,
  count INTEGER NOT NULL,
  first_at TEXT NOT NULL,
  last_at TEXT NOT NULL,
  UNIQUE (job, run, level, stage, message)
);
