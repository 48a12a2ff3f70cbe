from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.workflows.review.review import Review


def test_a_reading_of_oblong_pixels_opens_whole_with_the_reason_in_place_of_an_avr(version_1):
    with Study(version_1 / "study.avstudy") as study:
        (photo,) = (photo for photo in study.photos.all() if photo.name == "unequal-spacing.dcm")
        review = Review.open(study, ReadingKey(photo.id, "Ada"), "maker")
    assert review.vessels.segments
    assert review.calibers.ratio is None
    assert "oblong pixels" in review.calibers.reason
