INSERT OR IGNORE INTO settings VALUES ('identity', lower(hex(randomblob(16))));
CREATE TABLE backup_folders (path BLOB PRIMARY KEY);

-- Format 1 kept what a merge could not reconcile two rounds up: 3, 5, … for a first reading, 4, 6, … for a repeat.
CREATE TABLE new_readings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader INTEGER NOT NULL REFERENCES graders,
    round INTEGER NOT NULL,
    variant INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL,
    position INTEGER NOT NULL,
    avr REAL,
    risk REAL NOT NULL,
    doubt REAL NOT NULL,
    flawed INTEGER NOT NULL,
    zone TEXT NOT NULL DEFAULT 'B',
    UNIQUE (photo, grader, round, variant)
);
-- The id of a removed reading must not come back, since a verdict may name it.
INSERT INTO sqlite_sequence SELECT 'new_readings', seq FROM sqlite_sequence WHERE name = 'readings';
INSERT INTO new_readings
SELECT id, photo, grader, CASE WHEN round <= 2 THEN round ELSE 2 - round % 2 END, max(round - 1, 0) / 2,
    revision, state, position, avr, risk, doubt, flawed, 'B'
FROM readings;
DROP TABLE readings;
ALTER TABLE new_readings RENAME TO readings;

CREATE TABLE new_remarks (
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
INSERT INTO new_remarks
SELECT photo, grader, CASE WHEN round <= 2 THEN round ELSE 2 - round % 2 END, max(round - 1, 0) / 2,
    note, reason, seconds, seen
FROM remarks;
DROP TABLE remarks;
ALTER TABLE new_remarks RENAME TO remarks;

CREATE TABLE photo_facts (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (photo, name)
);
CREATE INDEX photo_facts_by_value ON photo_facts (name, value);
CREATE INDEX photos_by_patient ON photos (patient);

-- Some files are read at another size now, or refused. A photo with readings keeps the picture that they were made on.
INSERT OR IGNORE INTO photo_facts
SELECT photo, 'local.picture size', json_extract(facts, '$.size')
FROM readings JOIN steps ON steps.reading = readings.id
WHERE steps.position = 0 AND CASE WHEN json_valid(facts) THEN json_type(facts, '$.size') END = 'array';

CREATE TABLE reading_facts (
    reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (reading, name)
);

-- A second `analyze` into one folder gave its scale to the photos of the first. Their rows still tell the right one.
UPDATE photos SET um_per_px = own.scale
FROM (
    SELECT photo, max(rowid), round(json_extract(cells, '$.crae_um') / json_extract(cells, '$.crae_px'), 3) AS scale
    FROM results
    WHERE CASE WHEN json_valid(cells) THEN json_extract(cells, '$.avr') END IS NOT NULL
    GROUP BY photo
    HAVING coalesce(json_extract(cells, '$.um_source'), 'given scale') = 'given scale'
) AS own
WHERE own.photo = photos.id
    AND abs(coalesce(own.scale, 0) - coalesce(photos.um_per_px, 0)) > 0.002
    AND coalesce(photos.um_per_px, 0)
        = (SELECT CAST(value AS REAL) FROM settings WHERE name = 'analyzed with um_per_px');

-- Where a namesake's row has replaced a photo's own, nothing tells its scale. A backup has no rows, and so no namesakes.
UPDATE photos SET um_per_px = NULL
WHERE um_per_px = (SELECT CAST(value AS REAL) FROM settings WHERE name = 'analyzed with um_per_px')
    AND id NOT IN (SELECT photo FROM results)
    AND EXISTS (
        SELECT 1 FROM results
        WHERE substr('/' || photos.path, -1 - length(CAST(name AS TEXT))) = '/' || CAST(name AS TEXT)
    );

-- Nor does a row without an AVR, if it is older than all that show the last run's scale, and others show another.
WITH scales AS (
    SELECT rowid AS place, photo, abs(
        coalesce(json_extract(cells, '$.crae_um') / json_extract(cells, '$.crae_px'), 0)
        - (SELECT CAST(value AS REAL) FROM settings WHERE name = 'analyzed with um_per_px')
    ) <= 0.002 AS is_last
    FROM results WHERE CASE WHEN json_valid(cells) THEN json_extract(cells, '$.avr') END IS NOT NULL
)
UPDATE photos SET um_per_px = NULL
WHERE um_per_px = (SELECT CAST(value AS REAL) FROM settings WHERE name = 'analyzed with um_per_px')
    AND id NOT IN (SELECT photo FROM scales)
    AND EXISTS (SELECT 1 FROM scales WHERE NOT is_last)
    AND (SELECT max(rowid) FROM results WHERE photo = photos.id)
        < coalesce((SELECT min(place) FROM scales WHERE is_last), 1 + (SELECT max(rowid) FROM results));

-- Some files were misread. Each of these readings is held against its photo when it is first used.
INSERT INTO reading_facts SELECT id, 'made in format 1', 'true' FROM readings;

-- Format 1 stored these choices as the window worded them.
UPDATE settings SET value = CASE value
    WHEN 'vessels without labels' THEN 'vessels'
    WHEN 'the bare photo' THEN 'none'
    ELSE 'labels'
END
WHERE name = 'assistance';
UPDATE settings SET value = CASE value
    WHEN 'By name' THEN 'name'
    WHEN 'By patient' THEN 'patient'
    WHEN 'Most in need of review first' THEN 'need'
    WHEN 'Most to teach first' THEN 'training-value'
    ELSE 'study'
END
WHERE name IN ('order', 'analyzed with order');
