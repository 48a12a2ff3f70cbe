import io
import zipfile

import numpy as np
import pytest

from avviewer.analysis.model import Model, read_model, shipped_model, write_model
from avviewer.classify.forest import Forest
from avviewer.classify.kinds import Kind, as_forests, fit_forest, make_estimator
from avviewer.vessels.errors import UserError
from tests.clinic import weak_model


@pytest.mark.parametrize("kind", Kind)
def test_stored_trees_answer_as_the_estimator_does(kind):
    rows = np.random.default_rng(0).normal(size=(400, 7)).astype(np.float32)
    estimator = make_estimator(kind, 4, 3, 0).fit(rows[:300], rows[:300, 0] * rows[:300, 3] > 0)
    stored = Forest.from_arrays(Forest.merged(as_forests(estimator)).arrays(), 7)
    assert stored.predict(rows) == pytest.approx(estimator.predict_proba(rows)[:, 1], abs=1e-5)


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_lets_a_weighty_label_outvote_a_light_one(kind):
    rows, is_artery = np.tile(np.random.default_rng(0).normal(size=(200, 4)), (2, 1)), np.arange(400) < 200
    assert fit_forest(kind, rows, is_artery, np.where(is_artery, 4.0, 1.0), bool).predict(rows).mean() > 0.7


def altered_model(name, change):
    arrays = dict(np.load(io.BytesIO(weak_model().to_bytes())))
    buffer = io.BytesIO()
    np.savez(buffer, **{**arrays, name: change(arrays[name])})
    return buffer.getvalue()


def test_a_model_survives_its_file_and_its_name_tells_it_from_others():
    model = Model.from_bytes(weak_model().to_bytes(), "m.avmodel")
    assert model.name == weak_model().name != Model(model.ensemble).name != shipped_model().name


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("plain.children", np.zeros_like, "damaged"),
        ("plain.terms", lambda terms: terms + 1000, "damaged"),
        ("plain.value", lambda value: value.astype(object), "damaged"),
        ("blend", lambda blend: blend[:2], "damaged"),
        ("network.head.bias", lambda bias: bias * np.nan, "damaged"),
        ("network.head.bias", lambda bias: bias[1:], "damaged"),
        ("network.head.bias", lambda bias: bias + 1, "damaged"),
        ("header", lambda _: np.frombuffer(b'{"version": 2, "design": []}', np.uint8), "does not have"),
        ("summary", lambda _: np.zeros(13_000_000), "larger than the limit"),
        ("header", lambda _: np.frombuffer(b'{"version": 99}', np.uint8), "newer AV Viewer"),
    ],
)
def test_a_model_with_loops_pickles_or_a_newer_format_is_refused(name, change, message):
    with pytest.raises(UserError, match=message):
        Model.from_bytes(altered_model(name, change), "m.avmodel")


def test_a_foreign_file_is_told_from_a_damaged_one():
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("data.pkl", "anything")
    for content, message in (
        (b"", "not an"),
        (other.getvalue(), "not an"),
        (weak_model().to_bytes()[:-99], "cut short"),
    ):
        with pytest.raises(UserError, match=message):
            Model.from_bytes(content, "m.avmodel")


def test_a_model_replaces_only_a_model(tmp_path):
    np.savez(tmp_path / "own.npz", header=np.zeros(3))
    (tmp_path / "m.avmodel.partial").write_text("the user's")
    with pytest.raises(UserError, match="not overwritten"):
        write_model(shipped_model(), tmp_path / "own.npz")
    for _ in range(2):
        write_model(shipped_model(), tmp_path / "m.avmodel")
    assert read_model(tmp_path / "m.avmodel").name == shipped_model().name
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.avmodel", "m.avmodel.partial", "own.npz"]
