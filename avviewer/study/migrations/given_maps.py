"""In format 1, `analyze --labels` cached the given maps as proposals, with every segment confirmed.

A reading that was begun on one in the window inherited those confirmations, which no grader had made.
"""

import json
from contextlib import suppress

import numpy as np

from avviewer.study.file.database import Database, StudyError
from avviewer.study.photos import Summary
from avviewer.study.readings import FIRST, REFERENCE, ReadingRecord, Readings
from avviewer.vessels.label_image import label_image
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Provenance

# An import has the revision 0 until it is changed. A later run may have replaced the cached map, but the window
# stored it together with the first edit or with "Checked", while an import and its first edit lie apart.
_BEGUN_ON_A_GIVEN_MAP = """
SELECT readings.id FROM readings
JOIN steps AS first ON first.reading = readings.id AND first.position = 0
LEFT JOIN steps AS second ON second.reading = readings.id AND second.position = 1
WHERE revision > 0 AND round != 0 AND state != 'accepted' AND instr(first.facts, '"model": ""') AND (
    first.facts IN (SELECT facts FROM proposals WHERE photo = readings.photo)
    OR EXISTS (SELECT 1 FROM settings WHERE name = 'analyzed with model')
    AND readings.photo NOT IN (SELECT photo FROM merged)
    AND coalesce(
        abs(strftime('%s', second.made_at) - strftime('%s', first.made_at)) <= 1,
        revision = 1 AND state = 'checked' AND NOT instr(first.facts, '"provenance": "proposed"')
    )
)
"""


def forget_given_maps(database: Database) -> None:
    """Inherited confirmations become proposed. Labels, steps and what those steps vouched for stay."""
    readings, begun = Readings(database), {reading for (reading,) in database.rows(_BEGUN_ON_A_GIVEN_MAP)}
    records = readings.all() if begun else []
    photos = {each.key.photo for each in records if each.id in begun}
    # References come last, since they rest on the others.
    for record in sorted(records, key=lambda each: each.key.round == REFERENCE):
        with suppress(StudyError, LookupError, TypeError, ValueError):  # a damaged one is reported when it is opened
            if record.id in begun:
                _take_back(database, record, set())
            elif record.key.round == REFERENCE and record.key.photo in photos and record.state is not State.ACCEPTED:
                firsts = [each for each in records if each.key.photo == record.key.photo and each.key.round == FIRST]
                _take_back(database, record, _judged(readings, record, firsts))
    database.rows("""DELETE FROM proposals WHERE instr(facts, '"model": ""')""")


def _take_back(database: Database, reading: ReadingRecord, own: set[int]) -> None:
    """`own` are the segments that a person has confirmed. Each step repeats the provenance of all that it touches."""
    steps = database.rows("SELECT position, facts FROM steps WHERE reading = ? ORDER BY position", reading.id)
    for position, text in steps:
        facts = json.loads(text)
        labeling = facts.get("title", "").startswith(("confirm", "relabel"))
        for segment in facts["segments"]:
            if segment["provenance"] == Provenance.CONFIRMED and labeling:
                own.add(segment["id"])
            elif segment["provenance"] == Provenance.CONFIRMED and segment["id"] not in own:
                segment["provenance"] = Provenance.PROPOSED
        query = "UPDATE steps SET facts = ? WHERE reading = ? AND position = ?"
        database.rows(query, json.dumps(facts), reading.id, position)
    Readings(database).set_summary(reading, Summary())  # the worklist works it out again


def _judged(readings: Readings, reference: ReadingRecord, firsts: list[ReadingRecord]) -> set[int]:
    """The reference's segments that a grader vouched for, or on which the adjudicator had to decide."""
    (_, settled), *graded = filter(None, (readings.history(each.id) for each in (reference, *firsts)))
    size = settled.vessels.size
    shown = np.array([label_image(size, history.vessels.segments.values()) for _, history in graded])
    judged = (shown != shown[0]).any(0).ravel()
    for state, history in graded:
        for segment in history.vessels.segments.values():
            judged[segment.shape.pixels] |= segment.vouched or state is State.ACCEPTED
    return {key for key, each in settled.vessels.segments.items() if judged[each.shape.pixels].mean() > 0.5}
