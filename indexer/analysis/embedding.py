"""Turns text into a vector, with a sentence-embedding model in ONNX form."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import batched
from typing import Any, NamedTuple

import numpy as np

from indexer.analysis.model_files import Stamps, digest_of, stamps_of, usage_of
from orbcore.errors import SettingsError
from orbcore.extras import missing_extra
from orbcore.store.layout import INT8_SCALE, Array

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The time goes by the tokens, and a title with an opening says most of what a page is about.
MAX_TOKENS = 72
BATCH_SIZE = 4  # texts; with more, the network's arrays outgrow the processor's cache
# Each library reads its variable once, as it loads.
_TELEMETRY_SWITCHES = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"

_loading = threading.Lock()


class Piece(NamedTuple):
    text: str
    max_tokens: int = MAX_TOKENS


class Model:
    def __init__(self, stamps: Stamps) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # the host program may have loaded it first
        self.fingerprint = digest_of(stamps)
        (tokenizer_file, *_), (network_file, *_), *_ = stamps
        self.usage = usage_of(tokenizer_file.parent)
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a build runs one for each core
        self._session = onnxruntime.InferenceSession(
            network_file, options, ["CPUExecutionProvider"]
        )
        self._inputs = [one.name for one in self._session.get_inputs()]

    def embed_queries(self, texts: list[str]) -> Array:
        return self._embed([self._tokens(self.usage.query_prefix + text) for text in texts])

    def embed_pages(self, pieces: list[Piece]) -> Array:
        """As they are stored, in a byte for each dimension."""
        rows = [self._tokens(self.usage.page_prefix + text, most) for text, most in pieces]
        order = np.argsort(list(map(len, rows)), kind="stable")  # so that few need padding
        batches = batched((rows[row] for row in order), BATCH_SIZE, strict=False)
        vectors = np.concatenate([*map(self._embed, batches)])[np.argsort(order)]
        return np.asarray(np.clip(np.round(vectors * INT8_SCALE), -127, 127), np.int8)

    def _tokens(self, text: str, most: int = MAX_TOKENS) -> list[int]:
        from tokenizers import Truncation

        cut = Truncation(min(most, self.usage.max_tokens))
        return self._tokenizer.encode(text.encode(errors="ignore").decode(), truncation=cut).ids

    def _embed(self, rows: Sequence[list[int]]) -> Array:
        """A unit vector for each row of tokens."""
        lengths = np.array(list(map(len, rows)))
        mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
        ids = np.zeros_like(mask)
        ids[mask > 0] = np.concatenate(rows)
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if output.ndim == 2:  # the network pools for itself
            pooled = output
        elif self.usage.pooling == "mean":
            pooled = np.einsum("btd,bt->bd", output, mask.astype(np.float32))
        else:
            pooled = output[np.arange(len(rows)), 0 if self.usage.pooling == "cls" else lengths - 1]
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


def cosines(stored: Array, queries: Array) -> Array:
    """Of stored vectors with a query's, or with each column of a matrix of them."""
    scaled = queries / INT8_SCALE
    parts = (stored[at : at + 512].astype(np.float32) for at in range(0, len(stored), 512))
    return np.concatenate([part @ scaled for part in parts])  # in parts that stay in the cache


def model(name: str) -> Model:
    """The model as its files are now. It is loaded again only when they change."""
    with _loading_of(name):
        return _load(stamps_of(name))


def fingerprint(name: str) -> str:
    """A digest of the model's files as they are now; empty where no model is named."""
    if not name:
        return ""
    with _loading_of(name):
        return digest_of(stamps_of(name))


def is_current(manifest: dict[str, Any]) -> bool:
    """Whether a generation's vectors are of its model as that is now. Any other model's vectors
    would be compared with a query's as noise."""
    if "model" not in manifest:  # it has no vectors, or was built before models were recorded
        return True
    return bool(manifest["model"] == fingerprint(manifest["settings"]["semantic_model"]))


_load = lru_cache(4)(Model)


@contextmanager
def _loading_of(name: str) -> Iterator[None]:
    """Turns telemetry off while the libraries load, and their failures into messages."""
    with _loading:
        before = {key: os.environ[key] for key in _TELEMETRY_SWITCHES if key in os.environ}
        try:
            os.environ.update(dict.fromkeys(_TELEMETRY_SWITCHES, "1"))
            yield
        except ImportError as error:
            raise SettingsError(missing_extra("semantic_model", "semantic")) from error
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
