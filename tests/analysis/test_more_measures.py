from dataclasses import replace

import numpy as np
import pytest

from avviewer.analysis.columns import EXPORT_RESULTS, RESULTS, names
from avviewer.analysis.row import measured_row, rescaled_row
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.hubbard import trunk_um
from avviewer.measure.more.junctions import crossings, crossings_of_large_veins, forks
from avviewer.measure.more.regions import RegionName, lay_out_regions
from avviewer.measure.scale import Scale
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.vessel_map import VesselMap
from tests.drawn import zone_map

A, V = Label.ARTERY, Label.VEIN
SIZE, DISC, FOVEA = 1000, 500 + 500j, 750 + 500j  # the disc is 100 wide
NEW_COLUMNS = names(RESULTS)[names(RESULTS).index("um_per_px") + 1 : names(RESULTS).index("modality")]


def line(start, end):
    return np.linspace(start, end, round(abs(end - start) / 2) + 1)


def ray(degrees, inner=50, outer=400):
    """From the disc, turned from the fovea toward the photo's top."""
    return line(*(DISC + radius * np.exp(-1j * np.radians(degrees)) for radius in (inner, outer)))


def drawn(*vessels, right=SIZE - 1):
    """Each vessel is its label, its width and its points."""
    segments = []
    for key, (label, width, points) in enumerate(vessels):
        centerline, widths = np.column_stack([points.real, points.imag]), np.full(len(points), float(width))
        pixels = np.unique(np.rint(centerline).astype(np.int32) @ (1, SIZE))
        segments.append(Segment(key, Shape(centerline, widths, pixels, widths[:, None] * (-0.5, 0.5)), label))
    field = np.array([[0, 0], [right, 0], [right, SIZE - 1], [0, SIZE - 1]], float)
    disc, fovea = Disc(DISC.real, DISC.imag, 100), Fovea(FOVEA.real, FOVEA.imag)
    return VesselMap((SIZE, SIZE), field, {}, disc, fovea=fovea).with_segments(segments)


def row_of(vessels, **scale):
    return measured_row(vessels, measure_calibers(vessels), Scale(**scale))


def test_each_region_gets_the_caliber_of_its_own_vessels():
    row = row_of(drawn((A, 12, ray(40)), (A, 8, ray(-40)), (V, 15, ray(10)), (V, 6, ray(180))))
    assert (row["artery_caliber_px_superior"], row["artery_caliber_px_inferior"]) == (12, 8)
    assert (row["vein_caliber_px_temporal"], row["vein_caliber_px_nasal"]) == (15, 6)
    assert "artery_caliber_px_nasal" not in row
    assert row["artery_density_nasal"] == 0
    assert (row["artery_tortuosity_superior"], row["artery_curvature_superior"]) == (1, 0)
    assert (row["disc_to_fovea_px"], row["disc_to_fovea_dd"]) == (250, 2.5)


def test_vessels_that_cover_the_upper_half_of_the_photo_give_each_region_its_share():
    vessels = drawn((A, 10, ray(40)))
    covering = replace(vessels.segments[0].shape, pixels=np.arange(SIZE * SIZE // 2))
    row = row_of(vessels.updated([replace(vessels.segments[0], shape=covering)]))
    shares = dict.fromkeys(RegionName, 0.5) | {"superior": 1, "inferior": 0}
    assert {name: row[f"artery_density_{name}"] for name in shares} == pytest.approx(shares, abs=0.04)


def test_a_region_that_leaves_the_field_or_lacks_its_landmark_has_no_value():
    vessels = (A, 10, ray(40, outer=250))

    def regions(vessels):
        row = row_of(vessels)
        return {name for name in RegionName if f"artery_density_{name}" in row}

    assert regions(drawn(vessels)) == set(RegionName)
    assert regions(drawn(vessels, right=700)) == {"zone_b", "zone_c", "temporal", "nasal"}
    assert regions(replace(drawn(vessels), fovea=None)) == {"zone_b", "zone_c"}
    assert regions(replace(drawn(vessels), disc=None)) == set()


def test_the_etdrs_grid_follows_the_scale_or_else_the_distance_to_the_fovea():
    vessels = drawn()
    assert lay_out_regions(vessels, 20)[RegionName.ETDRS_OUTER].outer == 150
    assert lay_out_regions(vessels)[RegionName.ETDRS_OUTER].outer == pytest.approx(250 * 3 / 4.76)


def test_an_arc_has_the_curvature_of_its_circle_and_no_tortuosity_density():
    row = row_of(drawn((A, 10, 650 + 420j + 80 * np.exp(1j * np.linspace(-np.pi, 0, 200)))))
    assert row["artery_curvature"] == pytest.approx(100 / 80, rel=0.01)
    assert row["artery_tortuosity_superior"] == pytest.approx((25 / 80) / np.sin(25 / 80), abs=0.001)
    assert row["artery_tortuosity_density"] == 0


def test_a_chain_of_half_circles_has_grisans_tortuosity_density():
    turns = np.linspace(np.pi, 0, 100, endpoint=False)
    wave = np.concatenate([620 + 500j + 100 * n + 50 * np.exp(1j * turns * (-1) ** n) for n in range(4)])
    expected = 3 / 4 * 4 * (np.pi / 2 - 1) / (4 * np.pi / 2)
    assert row_of(drawn((A, 10, wave)))["artery_tortuosity_density"] == pytest.approx(expected, rel=0.04)


def test_the_arcades_angle_is_that_of_the_wide_vessels_on_both_sides():
    row = row_of(drawn((V, 16, ray(65)), (V, 14, ray(-50)), (V, 3, ray(20)), (A, 10, ray(45))))
    assert row["vein_arcade_angle_deg"] == pytest.approx(115, abs=0.2)
    assert "artery_arcade_angle_deg" not in row


def test_forks_and_crossings_are_counted_and_a_touch_or_a_twig_is_not():
    fork, twig = 650 + 500j, 900 + 500j
    arteries = [line(550 + 500j, fork), line(fork, twig), line(fork, 800 + 350j), line(twig, 990 + 500j)]
    arteries.append(line(twig, 910 + 515j))
    # The first vein crosses both branches, with a gap where one lies over it. The second ends at an artery.
    veins = [line(720 + 560j, 720 + 506j), line(720 + 494j, 720 + 300j), line(600 + 600j, 600 + 504j)]
    vessels = drawn(*((A, 10, each) for each in arteries), *((V, 12, each) for each in veins))
    row = row_of(vessels)
    assert (row["artery_forks"], row["vein_forks"], row["crossings"], row["crossings_pole"]) == (1, 0, 2, 2)
    assert crossings(vessels) == pytest.approx([720 + 500j, 720 + 430j], abs=1)


def test_a_branch_that_was_drawn_onto_its_trunks_wall_and_runs_toward_the_disc_is_a_fork():
    vessels = drawn((V, 10, ray(0)), (V, 6, line(800 + 495j, 700 + 420j)))
    assert forks(vessels, V) == pytest.approx([800 + 495j])


def test_nicking_is_not_sought_on_the_finest_veins():
    vessels = drawn((A, 10, ray(0)), (V, 2, line(700 + 600j, 700 + 300j)), (V, 9, line(800 + 600j, 800 + 300j)))
    assert (len(crossings(vessels)), crossings_of_large_veins(vessels)) == (2, pytest.approx([800 + 500j]))


def test_hubbards_formulas_give_the_values_worked_out_by_hand():
    assert trunk_um([100, 80], A) == pytest.approx((5568 + 10100 - 1760 - 10.76) ** 0.5)
    assert trunk_um([100, 80, 20], V) == pytest.approx((4608 + 9100 + 450.05) ** 0.5)
    assert trunk_um([100, 90, 80], V) == pytest.approx((0.72 * 8100 + 0.91 * 14158.05 + 450.05) ** 0.5)


def test_hubbards_calibers_need_a_scale_and_go_with_it():
    arteries, veins = (10, 9, 8, 7, 6, 5, 5), (14, 12, 10, 9, 8, 7)
    vessels = zone_map(arteries, veins)
    bare, scaled = row_of(vessels), row_of(vessels, um_per_px=10)
    assert "artery_hubbard_um" not in bare
    assert scaled["artery_hubbard_um"] == pytest.approx(trunk_um(10 * np.array(arteries), A), abs=0.01)
    assert scaled["vein_hubbard_um"] == pytest.approx(trunk_um(10 * np.array(veins), V), abs=0.01)
    assert rescaled_row(bare, vessels, measure_calibers(vessels), Scale(10)) == scaled
    assert rescaled_row(scaled, vessels, measure_calibers(vessels), Scale()) == bare


def test_no_measure_hangs_on_links_on_the_direction_of_drawing_or_on_the_photos_size(proposal):
    def doubled(segment):
        shape, width = segment.shape, proposal.size[1]
        rows, columns = np.divmod(shape.pixels, width)
        pixels = np.sort(((4 * rows * width + 2 * columns)[:, None] + (0, 1, 2 * width, 2 * width + 1)).ravel())
        turned = Shape(2 * shape.centerline[::-1], 2 * shape.widths[::-1], pixels, -2 * shape.walls[::-1, ::-1])
        return replace(segment, shape=turned)

    disc, fovea = proposal.disc, proposal.fovea
    large = replace(
        proposal.with_segments(map(doubled, proposal.segments.values())),
        size=(2 * proposal.size[0], 2 * proposal.size[1]),
        field_outline=2 * proposal.field_outline,
        disc=Disc(2 * disc.x, 2 * disc.y, 2 * disc.diameter),
        fovea=Fovea(2 * fovea.x, 2 * fovea.y),
    )
    row, other = row_of(proposal, um_per_px=8), row_of(large, um_per_px=4)
    expected = {name: row[name] * (2 if "_px" in name else 1) for name in NEW_COLUMNS if name in row}
    assert len(expected) > 50
    assert {name: other[name] for name in NEW_COLUMNS if name in other} == pytest.approx(expected, rel=0.01, abs=0.001)


def test_every_cell_has_one_described_column():
    row = row_of(drawn(*((label, 10, ray(25 * turn)) for turn, label in enumerate((A, V) * 7))), um_per_px=15)
    assert set(row) <= set(names(RESULTS)) <= set(names(EXPORT_RESULTS))
    assert len(set(names(EXPORT_RESULTS))) == len(EXPORT_RESULTS)
    assert all(each.meaning and "{" not in each.name + each.meaning for each in EXPORT_RESULTS)
