"""Write a network's graph, without its weights, for onnxruntime."""

import io
from collections.abc import Sequence

import onnx
import torch
from torch import nn

_SAMPLE_PX = 256


def export_graph(network: nn.Module, outputs: Sequence[str], any_size: bool) -> bytes:
    """`network` is folded, and takes four channels."""
    axes = {name: {2: f"{name}_height", 3: f"{name}_width"} for name in ["picture", *outputs]}
    buffer = io.BytesIO()
    torch.onnx.export(
        network,
        (torch.zeros(1, 4, _SAMPLE_PX, _SAMPLE_PX),),
        buffer,
        input_names=["picture"],
        output_names=list(outputs),
        dynamic_axes=axes if any_size else None,
        do_constant_folding=False,  # or weights would lose their names
        dynamo=False,
    )
    graph = onnx.load_from_string(buffer.getvalue())
    for tensor in graph.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, "weights")
        tensor.ClearField("raw_data")
    for node in graph.graph.node:
        node.ClearField("doc_string")
    return bytes(graph.SerializeToString())
