ALTER TABLE photos ADD COLUMN date TEXT NOT NULL DEFAULT '';
ALTER TABLE photos ADD COLUMN taken TEXT NOT NULL DEFAULT '';
ALTER TABLE photos ADD COLUMN turn INTEGER;

CREATE TABLE copies (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    path TEXT NOT NULL,
    patient TEXT NOT NULL,
    eye TEXT NOT NULL,
    visit TEXT NOT NULL,
    date TEXT NOT NULL,
    PRIMARY KEY (photo, path)
);

CREATE TABLE grader_identities (identity TEXT PRIMARY KEY, grader INTEGER NOT NULL REFERENCES graders ON DELETE CASCADE);
-- Not at random: an older packet is converted anew for each merge, and must give the same ones every time.
-- With the name, since two copies of one study give their next graders the same id.
INSERT INTO grader_identities
SELECT value || ' ' || id || ' ' || graders.name, id FROM graders, settings WHERE settings.name = 'identity';

-- In a round, all graders get one proposal. So a photo that has been begun keeps the model that 0.2.0 shipped.
INSERT OR IGNORE INTO photo_facts
SELECT photo, 'local.model of the round', '"9fc99068"' FROM readings
WHERE coalesce((SELECT value = 'on' FROM settings WHERE name = 'round'), (SELECT count(*) > 1 FROM graders));
