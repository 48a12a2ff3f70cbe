"""Later visits of an eye, made by moving a photo and its map."""

from dataclasses import replace

import numpy as np

from avviewer.study.codec import encode_map
from avviewer.study.readings import ReadingKey
from avviewer.vessels.segment import Label, Shape
from avviewer.workflows.review.review import summarize
from avviewer.workflows.review.worklist import study_proposer

SHIFT = (9, 6)


def moved(vessels, arteries=1.0, mirrored=False):
    """Shifted by SHIFT or mirrored, with the arteries' widths multiplied. Segments keep their ids."""
    height, width = vessels.size

    def place(points):
        return points * (-1, 1) + (width - 1, 0) if mirrored else np.add(points, SHIFT)

    def move(segment):
        shape, factor = segment.shape, arteries if segment.label is Label.ARTERY else 1
        x, y = place(np.column_stack(np.divmod(shape.pixels, width)[::-1])).T
        pixels = np.sort((y * width + x)[(x < width) & (y < height)])
        return replace(segment, shape=Shape(place(shape.centerline), shape.widths, pixels, shape.walls * factor))

    x, y = place(np.array([vessels.disc.x, vessels.disc.y])).tolist()
    facts = {"field_outline": place(vessels.field_outline), "fovea": None, "suggestions": {}}
    return replace(vessels, disc=replace(vessels.disc, x=x, y=y), **facts).with_segments(
        map(move, vessels.segments.values())
    )


def propose(study, photo, vessels, visit, patient="P1", eye="OS"):
    study.photos.describe([photo], {"patient": patient, "eye": eye, "visit": visit})
    study.photos.store_proposal(photo, study_proposer(study).maker, encode_map(vessels), summarize(vessels))
    return ReadingKey(photo, study.grader)
