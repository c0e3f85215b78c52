-- A step that restores files is its own journal. Its row is written first, with
-- the wanted tree as after_id. journal is 1 until the files are restored, and 2
-- if that was not done, or not reported to the caller. undoes names the run that it takes back.
ALTER TABLE steps ADD COLUMN journal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE steps ADD COLUMN undoes TEXT NOT NULL DEFAULT '';
-- The files that snapshots leave out, as JSON: all of them while the step is
-- open, and afterwards those that it took from their places.
ALTER TABLE steps ADD COLUMN unkept BLOB;
CREATE INDEX steps_restoring ON steps (id) WHERE journal = 1;
