"""Text to a vector of its meaning, by a sentence-embedding model in ONNX form."""

from functools import cache
from pathlib import Path

import numpy as np

from orbcore.errors import SettingsError
from orbcore.store.layout import Array

MAX_TOKENS = 256  # of the model's tokens; what small models are trained on
_FILES = ["onnx/model.onnx", "model.onnx", "tokenizer.json"]


class Model:
    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            folder = Path(name) if Path(name).is_absolute() else _download(name)
            self._file = next(
                (folder / n for n in _FILES[:2] if (folder / n).exists()), folder / _FILES[1]
            )
            tokenizer = Tokenizer.from_file(folder / _FILES[2])
            tokenizer.truncation, tokenizer.padding = Truncation(MAX_TOKENS), None
            self._tokenizer = tokenizer.compile()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # a build runs one for each core
            self._session = onnxruntime.InferenceSession(
                self._file, options, ["CPUExecutionProvider"]
            )
        except ImportError as error:
            raise SettingsError(
                'semantic_model needs the semantic extra. In the clone: pip install ".[semantic]"'
            ) from error
        except Exception as error:  # all three libraries raise kinds of their own
            raise SettingsError(
                f"The model {name} cannot be loaded: {str(error).splitlines()[0][:200]}. Set "
                "semantic_model to a hub name or a folder that has model.onnx and tokenizer.json."
            ) from error
        self._inputs = [one.name for one in self._session.get_inputs()]

    def fingerprint(self) -> bytes:
        import hashlib

        with self._file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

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


model = cache(Model)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    found = [try_to_load_from_cache(name, file) for file in _FILES]
    if isinstance(found[2], str) and any(isinstance(path, str) for path in found[:2]):
        return Path(found[2]).parent  # so that searching never needs the network
    return Path(snapshot_download(name, allow_patterns=_FILES))
