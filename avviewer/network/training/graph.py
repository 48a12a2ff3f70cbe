"""Write the network's graph, without its weights, for onnxruntime."""

import io
import warnings

import onnx
import torch

from avviewer.network.training.model import network_from
from avviewer.network.weights import Weights


def export_graph(weights: Weights) -> bytes:
    outputs = ["vessel", "artery", "crossing", "disc"]
    axes = {name: {2: f"{name}_height", 3: f"{name}_width"} for name in ["picture", *outputs]}
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network_from(weights),
            (torch.zeros(1, 4, 64, 64),),
            buffer,
            input_names=["picture"],
            output_names=outputs,
            dynamic_axes=axes,
            dynamo=False,
        )
    graph = onnx.load_from_string(buffer.getvalue())
    for tensor in graph.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, "network.npz")
        tensor.ClearField("raw_data")
    return bytes(graph.SerializeToString())
