"""Writes a network as a model folder's graphs and int8 weights, and reads the weights back.

The weights stand once, in a safetensors file that every graph points into. A large matrix is stored as int8 with a
scale for each row. Activations get a scale for each row too: ONNX Runtime's own dynamic quantisation takes one scale
for a whole tensor, which would make a snippet depend on what shared its batch.
"""

import io
import json
import warnings
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from snippetizer.runtime.folder import WEIGHTS, ModelFolder
from snippetizer.runtime.graph import Array

_SMALLEST_QUANTISED = 4096
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which weights beyond 64 can overflow.
_PRODUCT_LEVELS = 64
_TABLE_LEVELS = 127
_SCALE, _TRANSPOSED = ":scale", ":transposed"


@dataclass(frozen=True)
class GraphSpec:
    """One graph to export.

    Attributes:
        function: A method of the network, or any function that uses its parameters. It is traced.
        inputs: Example arguments, in order, by the names that the graph will take. Any axis may vary later.
        outputs: Names for what the function returns.
    """

    function: Callable[..., Tensor | tuple[Tensor, ...]]
    inputs: Mapping[str, Tensor]
    outputs: Sequence[str]


def export_graphs(network: nn.Module, graphs: Mapping[str, GraphSpec], folder: Path) -> None:
    """Writes `NAME.onnx` for each graph, and the weights of `network`, which must be on the CPU."""
    state = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    large = [name for name, array in state.items() if array.ndim == 2 and array.size >= _SMALLEST_QUANTISED]
    models = {name: _trace(network, spec) for name, spec in graphs.items()}
    for model in models.values():
        _quantise_graph(model.graph, {f"network.{name}": name for name in large})
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    used = {name for model in models.values() for node in model.graph.node for name in node.input}
    stored = {name: array for name, array in state.items() if name not in large}
    for name in large:  # even those that only training uses, for `--init`
        stored.update(_quantised(name, state[name], used))
    folder.mkdir(parents=True, exist_ok=True)
    data = safetensors.numpy.save(stored)
    (folder / WEIGHTS).write_bytes(data)
    for name, model in models.items():
        _point_at_weights(model.graph, stored, data)
        (folder / f"{name}.onnx").write_bytes(model.SerializeToString())


def read_weights(folder: ModelFolder) -> dict[str, Tensor]:
    """The state dict of the network that was exported to `folder`, to within int8's rounding."""
    stored = safetensors.numpy.load_file(folder.path / WEIGHTS)
    state = {}
    for key, array in stored.items():
        if key.endswith(_SCALE):
            continue
        name = key.removesuffix(_TRANSPOSED)
        weight = array if name == key else array.T
        if name + _SCALE in stored:
            weight = weight * stored[name + _SCALE][:, None]
        state[name] = torch.tensor(weight).contiguous()
    return state


class _Traced(nn.Module):
    def __init__(self, network: nn.Module, spec: GraphSpec) -> None:
        super().__init__()
        self.network = network
        self.spec = spec

    def forward(self, *inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        return self.spec.function(*inputs)


def _trace(network: nn.Module, spec: GraphSpec) -> onnx.ModelProto:
    axes = {name: {axis: f"{name}_{axis}" for axis in range(value.dim())} for name, value in spec.inputs.items()}
    buffer = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # The tracing exporter takes a second where `torch.export` takes a minute, and keeps the parameters' names.
        torch.onnx.export(
            _Traced(network, spec).eval(),
            tuple(spec.inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(spec.inputs),
            output_names=list(spec.outputs),
            dynamic_axes=axes,
            do_constant_folding=False,
            opset_version=20,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.name = ""
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


def _quantised(name: str, matrix: Array, used: Set[str]) -> dict[str, Array]:
    """The matrix's scales and its int8 rows, laid out as the graphs use them."""
    multiplied = name + _TRANSPOSED in used
    scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / (_PRODUCT_LEVELS if multiplied else _TABLE_LEVELS)
    rows = np.round(matrix / scale[:, None]).astype(np.int8)
    forms = {name + _SCALE: scale}
    if multiplied:
        forms[name + _TRANSPOSED] = np.ascontiguousarray(rows.T)
    if name in used or not multiplied:
        forms[name] = rows
    return forms


def _quantise_graph(graph: onnx.GraphProto, large: Mapping[str, str]) -> None:
    """Replaces each use of a large matrix by its int8 form. `large` maps names in the graph to stored names."""
    transposes = {
        node.output[0]: large[node.input[0]]
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in large
    }
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        flags = {attribute.name: attribute.i for attribute in node.attribute}
        if node.op_type == "MatMul" and node.input[1] in transposes:
            nodes += _product(node, transposes[node.input[1]])
        elif node.op_type == "Gemm" and node.input[1] in large and flags.get("transB"):
            nodes += _product(node, large[node.input[1]])
        elif node.op_type == "Gather" and node.input[0] in large and not flags.get("axis"):
            nodes += _lookup(node, large[node.input[0]])
        else:
            nodes.append(node)
    # Any other use, such as a GRU's, gets the matrix back in floats when the graph loads.
    nodes = [node for traced, name in large.items() for node in _scaled(name, name + _SCALE, traced)] + nodes
    needed = {output.name for output in graph.output}
    live = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            live.append(node)
    constants = [numpy_helper.from_array(array, name) for name, array in _CONSTANTS.items()]
    small = [
        tensor for tensor in (*graph.initializer, *constants) if tensor.name in needed and tensor.name not in large
    ]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(reversed(live))
    graph.initializer.extend(small)


_CONSTANTS: dict[str, Array] = {
    "last_axis": np.array([-1]),
    "tiny": np.array(1e-12, np.float32),
    "unit_step": np.array(1 / 127, np.float32),
    "zero_point": np.array(128, np.uint8),
}


def _product(node: onnx.NodeProto, name: str) -> list[onnx.NodeProto]:
    """`x @ weight.T + bias`, with each row of `x` brought into [-1, 1] and quantised."""
    x, y, bias = node.input[0], node.output[0], node.input[2:]
    operands = [f"{y}.bytes", name + _TRANSPOSED, "unit_step", name + _SCALE, "zero_point"]
    return [
        helper.make_node("Abs", [x], [f"{y}.abs"]),
        helper.make_node("ReduceMax", [f"{y}.abs", "last_axis"], [f"{y}.max"]),
        helper.make_node("Add", [f"{y}.max", "tiny"], [f"{y}.range"]),
        helper.make_node("Div", [x, f"{y}.range"], [f"{y}.unit"]),
        helper.make_node("QuantizeLinear", [f"{y}.unit", "unit_step", "zero_point"], [f"{y}.bytes"]),
        helper.make_node("MatMulIntegerToFloat", operands, [f"{y}.product"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{y}.product", f"{y}.range"], [f"{y}.unbiased" if bias else y]),
        *([helper.make_node("Add", [f"{y}.unbiased", *bias], [y])] if bias else []),
    ]


def _lookup(node: onnx.NodeProto, name: str) -> list[onnx.NodeProto]:
    ids, y = node.input[1], node.output[0]
    return [
        helper.make_node("Gather", [name, ids], [f"{y}.rows"]),
        helper.make_node("Gather", [name + _SCALE, ids], [f"{y}.scales"]),
        *_scaled(f"{y}.rows", f"{y}.scales", y),
    ]


def _scaled(rows: str, scales: str, y: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("Cast", [rows], [f"{y}.floats"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Unsqueeze", [scales, "last_axis"], [f"{y}.column"]),
        helper.make_node("Mul", [f"{y}.floats", f"{y}.column"], [y]),
    ]


def _point_at_weights(graph: onnx.GraphProto, stored: Mapping[str, Array], data: bytes) -> None:
    """Declares the graph's int8 matrices and scales as external data, at their places in the safetensors file."""
    body = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:body])
    for name in sorted({name for node in graph.node for name in node.input} & stored.keys()):
        array = stored[name]
        tensor = graph.initializer.add(name=name, dims=array.shape, data_location=onnx.TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        place = {"location": WEIGHTS, "offset": body + header[name]["data_offsets"][0], "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
