"""Make `other-design.onnx`, a network of three convolutions that stands for a later release's. Needs onnx."""

from pathlib import Path

from onnx import TensorProto, helper

# Each output is one convolution of the picture, resized by a factor.
SCALES = {"vessel": 2, "artery": 1, "disc": 1 / 8}

nodes, weights = [], []
for output, scale in SCALES.items():
    for name, shape in ((f"{output}.weight", (1, 4, 3, 3)), (f"{output}.bias", (1,))):
        weights.append(TensorProto(name=name, data_type=TensorProto.FLOAT, dims=shape))
        weights[-1].data_location = TensorProto.EXTERNAL
        weights[-1].external_data.add(key="location", value="weights")
    nodes += [
        helper.make_node("Conv", ["picture", f"{output}.weight", f"{output}.bias"], [f"{output}.full"], pads=[1] * 4),
        helper.make_node("Constant", [], [f"{output}.scales"], value_floats=[1.0, 1.0, float(scale), float(scale)]),
        helper.make_node("Resize", [f"{output}.full", "", f"{output}.scales"], [output], mode="linear"),
    ]
picture, *outputs = (
    helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 4) for name in ("picture", *SCALES)
)
graph = helper.make_graph(nodes, "other", [picture], outputs, weights)
model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
Path(__file__).with_name("other-design.onnx").write_bytes(model.SerializeToString())
