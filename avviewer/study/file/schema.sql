CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
-- By this a study knows its backups, whatever it is named later.
INSERT INTO settings VALUES ('identity', lower(hex(randomblob(16))));

-- Every folder that this study has been backed up to, so that erasing reaches them after it has moved.
CREATE TABLE backup_folders (path BLOB PRIMARY KEY);

CREATE TABLE graders (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
-- By these a merge knows a grader under any name. A grader has several once other studies have been merged.
CREATE TABLE grader_identities (identity TEXT PRIMARY KEY, grader INTEGER NOT NULL REFERENCES graders ON DELETE CASCADE);

-- Ids are never reused, so that a late result of background work cannot land on another photo.
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,  -- relative for a photo in or below the study's folder
    origin TEXT NOT NULL DEFAULT '',  -- in a packet: the hash of the file that this is a copy of
    eye TEXT NOT NULL DEFAULT '',
    patient TEXT NOT NULL DEFAULT '',
    visit TEXT NOT NULL DEFAULT '',
    um_per_px REAL,
    spacing_um REAL,  -- as the file states it
    problem TEXT NOT NULL DEFAULT '',
    date TEXT NOT NULL DEFAULT '',  -- as a person gave it, with the year first and perhaps a time
    taken TEXT NOT NULL DEFAULT '',  -- likewise, as the file states it
    turn INTEGER  -- its place among the photos of its eye, if a person has put them in order
);
CREATE INDEX photos_by_path ON photos (path);
CREATE INDEX photos_by_patient ON photos (patient);

-- Only for a photo that came in several files: each of them, and what a table has said of it.
CREATE TABLE copies (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    path TEXT NOT NULL,
    patient TEXT NOT NULL,
    eye TEXT NOT NULL,
    visit TEXT NOT NULL,
    date TEXT NOT NULL,
    PRIMARY KEY (photo, path)
);

CREATE TABLE photo_facts (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,  -- JSON
    PRIMARY KEY (photo, name)
);
CREATE INDEX photo_facts_by_value ON photo_facts (name, value);

CREATE TABLE thumbnails (photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, jpeg BLOB NOT NULL);

CREATE TABLE proposals (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    maker TEXT NOT NULL,
    avr REAL,
    risk REAL NOT NULL,
    doubt REAL NOT NULL,
    flawed INTEGER NOT NULL,
    facts TEXT NOT NULL,
    geometry BLOB NOT NULL
);
-- The worklist reads this alone, and none of the large rows.
CREATE INDEX proposal_summaries ON proposals (maker, avr, risk, doubt, flawed);

-- What analyze has computed. Like the proposals, it can be made again.
CREATE TABLE results (
    name BLOB PRIMARY KEY,  -- as in results.csv
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    inputs TEXT NOT NULL,
    cells TEXT NOT NULL,  -- JSON
    labels TEXT NOT NULL  -- the hash of its label map
);
CREATE INDEX results_by_photo ON results (photo);

CREATE TABLE readings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader INTEGER NOT NULL REFERENCES graders,
    round INTEGER NOT NULL,  -- 0 the reference, 1 the first reading, 2 the repeat
    variant INTEGER NOT NULL DEFAULT 0,  -- from 1 on, further readings of that round that a merge could not reconcile
    revision INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL,
    position INTEGER NOT NULL,  -- the last step in force; later ones wait for Redo
    avr REAL,
    risk REAL NOT NULL,
    doubt REAL NOT NULL,
    flawed INTEGER NOT NULL,
    zone TEXT NOT NULL DEFAULT 'B',  -- the one that was measured when the reading was finished
    UNIQUE (photo, grader, round, variant)
);

CREATE TABLE reading_facts (
    reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,  -- JSON
    PRIMARY KEY (reading, name)
);

-- Step 0 is the whole map that the reading began with. Each later step is one edit's change.
CREATE TABLE steps (
    reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE,
    position INTEGER NOT NULL,
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    facts TEXT NOT NULL,
    geometry BLOB NOT NULL,
    PRIMARY KEY (reading, position)
);

CREATE TABLE remarks (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader INTEGER NOT NULL REFERENCES graders,
    round INTEGER NOT NULL,
    variant INTEGER NOT NULL DEFAULT 0,
    note TEXT NOT NULL,
    reason TEXT NOT NULL,
    seconds REAL NOT NULL,
    seen BLOB NOT NULL,
    PRIMARY KEY (photo, grader, round, variant)
);

-- All JSON. Readings are named by id and revision, so a verdict lapses when one of them changes.
CREATE TABLE verdicts (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    settled TEXT NOT NULL,  -- the readings that the reference takes in
    pair TEXT NOT NULL,  -- the two under adjudication
    choices TEXT NOT NULL
);

-- A hash of each version of a reading that a packet has brought, so that merging it again changes nothing.
CREATE TABLE merged (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    version TEXT NOT NULL,
    PRIMARY KEY (photo, version)
);

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    origin TEXT NOT NULL,
    parent TEXT NOT NULL,  -- a model's name
    photos INTEGER NOT NULL,
    segments INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    figures TEXT NOT NULL,  -- JSON
    passed INTEGER NOT NULL,
    content BLOB NOT NULL  -- a model file
);

CREATE TABLE training (
    model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    patient TEXT NOT NULL,
    PRIMARY KEY (model, photo)
);
