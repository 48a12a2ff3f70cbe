"""Run a graph in onnxruntime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from avviewer.assets import asset
from avviewer.network.weights import Weights
from avviewer.vessels.arrays import Floats


class Runner:
    def __init__(self, graph: str, weights: Weights) -> None:
        """The graph is one of our assets. A model brings only numbers, so it can run no code and name no file."""
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores belong to the window, or to other photos
        # A memory plan for each shape of photo would grow without bound over a cohort.
        options.enable_mem_pattern = False
        # An arena would keep twice what a run needs, for good, and as much again once two threads have run at a time.
        options.enable_cpu_mem_arena = False
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(value) for value in weights.values()]
        if weights:
            options.add_external_initializers(list(weights), self._values)
        self._session = onnxruntime.InferenceSession(asset(graph).read_bytes(), options, ["CPUExecutionProvider"])

    def __call__(self, picture: Floats, outputs: Sequence[str]) -> list[Floats]:
        return self._session.run(list(outputs), {"picture": np.ascontiguousarray(picture, np.float32)})
