CREATE TABLE parameter_values (
  draft TEXT NOT NULL REFERENCES drafts (id) ON DELETE CASCADE,
  name TEXT NOT NULL,  -- Folded.
  sealed TEXT NOT NULL,  -- The value, whether it is sensitive, and where it may be sent.
  PRIMARY KEY (draft, name)
);
