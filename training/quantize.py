"""Make the 8-bit form of the shipped vessel network, which takes half the time."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx
from onnxruntime.quantization import QuantType, quantize_static

from avviewer.assets import asset
from avviewer.network.inputs import FIELD_PX, as_batch, network_input
from avviewer.network.weights import shipped_design, shipped_weights
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Floats
from training.public_data import SETS, training_items

_PHOTOS_A_SET = 2  # that show each layer's range of values


class _Pictures:
    """As onnxruntime's calibration reads them."""

    def __init__(self, photos: Iterable[Path]) -> None:
        self._photos = iter(photos)

    def get_next(self) -> dict[str, Floats] | None:
        if (path := next(self._photos, None)) is None:
            return None
        frame = frame_field(rgb := read_photo(path).rgb, find_field(rgb), FIELD_PX)
        return {"picture": as_batch(network_input(frame.rgb, frame.inside)[0])}


def quantize_network(data: Path) -> None:
    design = shipped_design()
    assert design.quantized is not None
    model = onnx.load(asset(design.graph), load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(shipped_weights()[tensor.name], tensor.name))
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(model, whole := Path(scratch, "whole.onnx"))
        quantize_static(
            whole,
            asset(design.quantized),
            _Pictures(item.photo for name in SETS for item in training_items(data, name)[:_PHOTOS_A_SET]),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            # The answers themselves keep their precision.
            nodes_to_exclude=[node.name for node in model.graph.node if "head" in node.name],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # or sums would overflow on CPUs without VNNI
        )
