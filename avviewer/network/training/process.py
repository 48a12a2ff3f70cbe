"""Fine-tuning in a process of its own, so that a crash or a lack of memory there costs nothing else."""

import importlib.util
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from typing import Any, Self

from avviewer.network.training.examples import Example
from avviewer.network.weights import Weights
from avviewer.vessels.errors import UserError

NO_TORCH = (
    "Adapting the network needs PyTorch, which this copy of AV Viewer lacks. The packaged app has it."
    ' In a copy of the source, run pip install ".[train]".'
)
_CRASHED = (
    "The adapting stopped unexpectedly, perhaps for lack of memory. The model in use and all readings are unchanged."
)


def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


class Tuner:
    """Leaving the `with` block ends the process, whatever it is doing."""

    def __init__(self, threads: int) -> None:
        if not has_torch():
            raise UserError(NO_TORCH)
        context = get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, name="tuner", args=(other_end, threads), daemon=True)
        self._process.start()
        other_end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def add(self, key: str, example: Example) -> None:
        with _explained():
            self._pipe.send((key, example))

    def tune(self, weights: Weights, keys: Sequence[str], share_done: Callable[[], float]) -> Weights:
        """On these examples. Each step waits for `share_done`, which may raise to stop, or hold the training up."""
        answer: Any = None
        with _explained():
            self._pipe.send((None, (dict(weights), keys)))
        while answer is None:
            with _explained():
                answer = self._pipe.recv()
            if answer is None:
                share = share_done()
                with _explained():
                    self._pipe.send(share)
        if isinstance(answer, str):
            raise UserError(f"{_CRASHED} ({answer})")
        tuned: Weights = answer
        return tuned


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise UserError(_CRASHED) from error


def _serve(pipe: Any, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if hasattr(os, "nice"):
        os.nice(10)
    os.environ["PYTORCH_ENABLE_MPS_FALLBACK"] = "1"  # Apple's GPUs lack some operations
    examples = {}

    def share_done() -> float:
        pipe.send(None)
        return float(pipe.recv())

    # The pipe breaks when the parent dies, which ends this process too.
    with suppress(EOFError, OSError):
        while True:
            key, content = pipe.recv()
            if key is not None:
                examples[key] = content
                continue
            weights, keys = content
            try:
                from avviewer.network.training.adapt import adapt_weights  # noqa: PLC0415 - this imports torch

                pipe.send(adapt_weights(weights, [examples[key] for key in keys], share_done, threads))
            except (ImportError, MemoryError, RuntimeError) as error:
                pipe.send(str(error) or type(error).__name__)
