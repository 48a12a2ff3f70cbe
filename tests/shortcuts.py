"""Hundreds of tests analyze the same few photos. The costly pure steps are done once for each input."""

import zlib
from collections import OrderedDict

import numpy as np

from avviewer.analysis import propose
from avviewer.analysis.model import Model
from avviewer.network.runtime import Runner
from avviewer.workflows.cohort import batch
from avviewer.workflows.learning import candidate

MOST_REMEMBERED = 120


def fingerprint(*arrays):
    return tuple(None if each is None else (each.shape, zlib.crc32(np.ascontiguousarray(each))) for each in arrays)


def remembering(function, key_of):
    known = OrderedDict()

    def remembered(*arguments, **options):
        key = key_of(*arguments), *options.items()
        known[key] = found = known.pop(key) if key in known else function(*arguments, **options)
        if len(known) > MOST_REMEMBERED:
            known.popitem(last=False)
        return found

    return remembered


def install(patch):
    def of_run(runner, picture, outputs):
        return (
            zlib.crc32(runner._session._model_bytes),
            *outputs,
            *fingerprint(picture, *(value.numpy() for value in runner._values)),
        )

    def of_tracing(evidence, grid, size):
        return (
            size,
            grid.box,
            evidence.disc,
            *fingerprint(
                evidence.vessel, evidence.probability, evidence.artery_logit, evidence.crossing_logit, grid.inside
            ),
        )

    def of_labels(flags, grid):
        return grid.box, *fingerprint(flags, grid.inside, grid.rgb)

    def of_walls(rgb, shapes, seen):
        return *fingerprint(rgb, seen.probability, seen.artery_logit), *shapes

    def of_features(shapes, frame, artery_logit):
        return *fingerprint(frame.rgb, artery_logit), *shapes

    def of_sweep(response, truth):
        return truth.state, truth.own_edges, *fingerprint(response.vessel_logit, truth.shown, truth.marks)

    run = remembering(Runner.__call__, of_run)
    patch.setattr(Runner, "__call__", lambda *arguments: [each.copy() for each in run(*arguments)])
    patch.setattr(propose, "trace_evidence", remembering(propose.trace_evidence, of_tracing))
    patch.setattr(propose, "segments_from_labels", remembering(propose.segments_from_labels, of_labels))
    patch.setattr(propose, "measure_walls", remembering(propose.measure_walls, of_walls))
    patch.setattr(propose, "segment_features", remembering(propose.segment_features, of_features))
    patch.setattr(
        Model, "to_bytes", remembering(Model.to_bytes, lambda model: (model.name, model.basis, bool(model.released)))
    )
    patch.setattr(candidate, "sweep", remembering(candidate.sweep, of_sweep))
    by_filter = remembering(propose.segment_by_matched_filter, lambda rgb, field: fingerprint(rgb, field.outline))
    by_texture = remembering(propose.shipped_lbp_mlp(), lambda rgb, field: fingerprint(rgb, field.outline))
    patch.setitem(propose.SEGMENTERS, "matched-filter", lambda _: by_filter)
    patch.setitem(propose.SEGMENTERS, "lbp-mlp", lambda _: by_texture)
    # A worker process would remember nothing. The tests that start the program as a process still use real ones.
    patch.setattr(batch, "run_locally", lambda work, tasks, _: ((task, work(task)) for task in tasks))
