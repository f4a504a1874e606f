"""One of a model folder's ONNX graphs, ready to run."""

from typing import Any

import onnxruntime
from numpy.typing import NDArray

from ..errors import SnippetizerError
from .folder import ModelFolder

Array = NDArray[Any]


class Graph:
    """Takes arrays by name and returns the graph's outputs in order. Safe to call from several threads."""

    def __init__(
        self, folder: ModelFolder, name: str, *, threads: int = 1, device: str = "cpu", optimize: bool = True
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures reach the caller as exceptions
        # Between searches, spinning threads would take the cores that the engine needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Every page has its own shapes, so a plan of memory for each would only pile up.
        options.enable_mem_pattern = False
        if not optimize:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        providers = _providers(device)
        try:
            self._session = onnxruntime.InferenceSession(folder.path / f"{name}.onnx", options, providers=providers)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise folder.damaged(f"{name}.onnx does not load: {error}") from None
        if providers[0] not in self._session.get_providers():
            raise SnippetizerError("ONNX Runtime could not start CUDA. Check the driver, CUDA and cuDNN.")

    def __call__(self, **inputs: Array) -> list[Array]:
        outputs: list[Array] = self._session.run(None, inputs)
        return outputs


def _providers(device: str) -> list[str]:
    if device == "cpu":
        return ["CPUExecutionProvider"]
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise SnippetizerError(
            "This ONNX Runtime has no CUDA. Run: pip uninstall -y onnxruntime && pip install onnxruntime-gpu"
        )
    return ["CUDAExecutionProvider", "CPUExecutionProvider"]
