from dataclasses import replace

import numpy as np

from avviewer.graph.stepping import along_trees, middle_of, next_tree, toward
from avviewer.graph.trees import trees_of
from avviewer.vessels.segment import Label
from tests.analysis.test_mending import SIZE, A, V, drawn, vessel
from tests.gui.conftest import open_proposed


def test_steps_reach_every_segment_of_a_real_map_and_arrows_keep_their_direction(proposal):
    way = [key := next(iter(proposal.segments))]
    for _ in proposal.segments:
        way.append(along_trees(proposal, way[-1], 1))
    assert (set(way), way[-1], along_trees(proposal, way[1], -1)) == (set(proposal.segments), key, key)
    roots = set(trees_of(proposal).roots)
    assert {next_tree(proposal, root) for root in roots} == roots
    for key in way[::20]:
        for direction in (1, -1, 1j, -1j):
            other = toward(proposal, key, direction)
            moved = middle_of(proposal.segments[other]) - middle_of(proposal.segments[key])
            assert other == key or (moved / direction).real > 0


def test_every_segment_is_labeled_by_keys_alone_and_the_view_follows(app, tmp_path):
    vessels = drawn(
        vessel(0, A, (150, 200), (250, 200)),
        vessel(1, A, (250, 200), (370, 120)),
        vessel(2, A, (250, 200), (370, 280)),
        vessel(3, V, (100, 30), (300, 30)),
        vessel(4, Label.NOT_VESSEL, (20, 380), (26, 380), 2),
    )
    open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))
    cursor, plain = app.canvas.keyboard, app.picture()

    def labels():
        return [app.vessels.segments[key].label for key in range(5)]

    app.press("Shift+Up")
    assert (cursor.segment.id, app.picture() != plain) == (0, True)
    app.press("Shift+Up")
    assert cursor.segment.id == 3
    app.press("Shift+Down", "Shift+Down")
    assert cursor.segment.id == 2
    app.press("B")
    assert labels()[:3] == [A, A, V]
    app.press("Ctrl+Up", "T")
    assert (cursor.segment.id, labels()[:3]) == (0, [V, V, V])

    app.press(*"++++")
    for _ in vessels.segments:
        app.press("Ctrl+Right", "U")
        assert app.canvas.rect().contains(*cursor.on_screen.astype(int).tolist())
    assert set(labels()) == {Label.UNDECIDED}

    # A bumped mouse leaves the keys with the cursor, and after one that is moved they only choose a tool.
    app.press("0")
    app.hover((200, 30))
    app.hover((201, 30))
    app.press("A")
    app.hover((250, 30))
    app.press("V")
    assert (cursor.segment, labels()[0], labels()[3]) == (None, A, Label.UNDECIDED)
    app.press("Shift+Left", "Esc", "X")
    assert Label.NOT_VESSEL not in labels()

    app.window.worklist.list.setFocus()
    app.press("Shift+Down")
    assert cursor.segment is None
    app.press("Tab", "Shift+Down")
    assert cursor.segment is not None
