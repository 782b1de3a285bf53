"""Turns text into a vector, with a sentence-embedding model in ONNX form."""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from orbcore.errors import SettingsError
from orbcore.store.layout import Array

MAX_TOKENS = 256  # of the model's tokens; what small models are trained on
_NETWORKS, _TOKENIZER = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
# Each library reads its variable once, as it loads.
_TELEMETRY_SWITCHES = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"

_loading = threading.Lock()

Stamps = tuple[tuple[Path, int, int, int], ...]  # each file, its inode, size and change time


class Model:
    def __init__(self, stamps: Stamps) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()  # the host program may have loaded it first
        self.fingerprint = _digest(stamps)
        (tokenizer_file, *_), (network_file, *_), *_ = stamps
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.truncation, tokenizer.padding = Truncation(MAX_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a build runs one for each core
        self._session = onnxruntime.InferenceSession(
            network_file, options, ["CPUExecutionProvider"]
        )
        self._inputs = [one.name for one in self._session.get_inputs()]

    def embed(self, text: str) -> Array:
        """A unit vector: the mean of the tokens'. One text at a time needs no padding."""
        tokens = self._tokenizer.encode(text.encode(errors="ignore").decode())
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        output = self._session.run(
            None, {name: np.array([given[name]], np.int64) for name in self._inputs}
        )[0]
        mean = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def model(name: str) -> Model:
    """The model as its files are now. It is loaded again only when they change."""
    with _loading_of(name):
        return _load(_stamps(name))


def fingerprint(name: str) -> str:
    """A digest of the model's files as they are now; empty where no model is named."""
    if not name:
        return ""
    with _loading_of(name):
        return _digest(_stamps(name))


def is_current(manifest: dict[str, Any]) -> bool:
    """Whether a generation's vectors are of its model as that is now. Any other model's vectors
    would be compared with a query's as noise."""
    if "model" not in manifest:  # it has no vectors, or was built before models were recorded
        return True
    return bool(manifest["model"] == fingerprint(manifest["settings"]["semantic_model"]))


_load = lru_cache(4)(Model)


@lru_cache(4)
def _digest(stamps: Stamps) -> str:
    whole = hashlib.sha256()
    for path, *_ in stamps:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def _stamps(name: str) -> Stamps:
    """The tokenizer, the network, and then any weights that a large network keeps beside it."""
    folder = Path(name) if Path(name).is_absolute() else _download(name)
    network = folder / next((n for n in _NETWORKS if (folder / n).exists()), _NETWORKS[-1])
    files = folder / _TOKENIZER, network, *sorted(network.parent.glob("model.onnx?data*"))
    stats = zip(files, map(os.stat, files), strict=True)
    return tuple((file, stat.st_ino, stat.st_size, stat.st_ctime_ns) for file, stat in stats)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    *networks, tokenizer = (try_to_load_from_cache(name, n) for n in (*_NETWORKS, _TOKENIZER))
    if isinstance(tokenizer, str) and any(isinstance(path, str) for path in networks):
        return Path(tokenizer).parent  # so that searching never needs the network
    return Path(snapshot_download(name, allow_patterns=[*_NETWORKS, _TOKENIZER]))


@contextmanager
def _loading_of(name: str) -> Iterator[None]:
    """Turns telemetry off while the libraries load, and their failures into messages."""
    with _loading:
        before = {key: os.environ[key] for key in _TELEMETRY_SWITCHES if key in os.environ}
        try:
            os.environ.update(dict.fromkeys(_TELEMETRY_SWITCHES, "1"))
            yield
        except ImportError as error:
            raise SettingsError(
                'semantic_model needs the semantic extra. In the clone: pip install ".[semantic]"'
            ) from error
        except Exception as error:  # all three libraries raise kinds of their own
            cause = str(error).partition("\n")[0][:200]
            raise SettingsError(
                f"The model {name} cannot be loaded: {cause}. Set "
                "semantic_model to a hub name or a folder that has model.onnx and tokenizer.json."
            ) from error
        finally:
            for key in _TELEMETRY_SWITCHES:
                os.environ.pop(key, None)
            os.environ.update(before)
