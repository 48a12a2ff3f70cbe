"""Readings of format 1 that were made on a preview page, on oblong pixels or within too small a field."""

import hashlib
from dataclasses import replace

import cv2
import numpy as np
import pytest

from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.read import UnreadablePhotoError, read_photo
from avviewer.study.codec import decode_map, encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State
from avviewer.workflows.migration.fitting import fitted_map, fitted_steps, within_field
from avviewer.workflows.review.worklist import add_photo, load_photo, study_proposer
from avviewer.workflows.rules.truth import load_reading
from tests.photo import forms


def darkness_of_vessels(rgb, vessels):
    """In gray levels below their surroundings. Near zero for a map that lies beside them."""
    green = rgb[..., 1].astype(np.float32)
    return (cv2.GaussianBlur(green, (0, 0), 6) - green)[flags_of(vessels) > 0].mean()


@pytest.mark.parametrize(("name", "size"), [("preview.tif", (320, 320)), ("unequal-spacing.dcm", (448, 560))])
def test_an_old_reading_keeps_its_picture_and_the_same_file_without_one_is_read_rightly(version_1, name, size):
    with Study(version_1 / "study.avstudy") as study:
        photo = study.photos.get(add_photo(study, version_1 / "photos" / name))
        vessels, _ = load_reading(study, study.readings.find(ReadingKey(photo.id, "Ada")))
        assert load_photo(photo).shape[:2] == vessels.size == size
        assert darkness_of_vessels(load_photo(photo), vessels) > 4
        assert photo.spacing_um is None
        assert read_photo(photo.path).rgb.shape[:2] == (560, 560)
        # `analyze` reads the file alone, and its proposal must not reach the photo's next grader.
        study.photos.store_proposal(photo.id, "maker", encode_map(replace(vessels, size=(560, 560))), Summary())
        assert study.photos.proposal(photo.id, "maker") is None


def test_the_proposals_of_format_1_are_made_again(version_1):
    with Study(version_1 / "results/cohort.avstudy") as study:
        assert study.database.rows("SELECT 1 FROM proposals")
        assert study.photos.proposal_summaries(study_proposer(study).maker) == {}


def zeroed_jpeg(rgb):
    return forms.saved(rgb, "JPEG")[:-3002] + bytes(3000) + b"\xff\xd9"


@pytest.mark.parametrize("form", [forms.SEVERAL["pages.tif"], zeroed_jpeg])
def test_a_file_that_is_refused_now_is_still_shown_under_its_reading_and_listed_once(study, fundus, proposal, form):
    (path := study.path.with_name("photo")).write_bytes(form(fundus))
    photo = study.photos.add(hashlib.sha256(path.read_bytes()).hexdigest(), path)
    with pytest.raises(UnreadablePhotoError):
        load_photo(study.photos.get(photo))
    fitted_steps(study, photo, [encode_map(proposal)])
    assert darkness_of_vessels(load_photo(study.photos.get(photo)), proposal) > 4
    assert add_photo(study, path) == photo


def test_the_first_reading_from_an_old_packet_brings_its_picture(study, fundus, proposal):
    (path := study.path.with_name("a.tif")).write_bytes(forms.tiff((fundus, {}), (forms.shrunk(fundus, 1.5), {})))
    photo = add_photo(study, path)
    study.photos.store_proposal(photo, "maker", encode_map(replace(proposal, size=(1200, 1200))), Summary())
    steps = [encode_map(proposal)]
    assert fitted_steps(study, photo, steps) is steps
    assert np.array_equal(load_photo(study.photos.get(photo)), fundus)
    assert study.photos.proposal(photo, "maker") is None


def test_a_later_reading_is_brought_to_the_picture_of_the_first(study, fundus, proposal):
    size = (1000, 900)
    photo = study.photos.add("hash", study.path.with_name("a.tif"))
    first = encode_map(replace(proposal, size=size, segments={}))
    study.readings.start(ReadingKey(photo, "Ada"), first, State.IN_PROGRESS, Summary())
    (step,) = fitted_steps(study, photo, [encode_map(proposal)])
    fitted = decode_map(step)
    assert darkness_of_vessels(cv2.resize(fundus, size[::-1]), fitted) > 4
    back = study.photos.add("other", study.path.with_name("b.tif"))
    study.readings.start(ReadingKey(back, "Ada"), encode_map(proposal), State.IN_PROGRESS, Summary())
    ratio, wanted = (measure_calibers(each).ratio for each in (fitted_map(study, back, fitted), proposal))
    assert (ratio.avr, ratio.crae_px) == pytest.approx((wanted.avr, wanted.crae_px), rel=0.01)


def test_training_sees_no_retina_beyond_the_field_of_a_reading(fundus, proposal):
    assert within_field(fundus, proposal) is fundus
    half = replace(proposal, field_outline=proposal.field_outline[proposal.field_outline[:, 0] < 400])
    seen = within_field(fundus, half)
    assert not seen[:, 400:].any()
    assert np.array_equal(seen[200:600, 100:300], fundus[200:600, 100:300])
