"""An embedding model's files: where they are, and what they say about how to use it."""

import hashlib
import json
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

TOKENIZER = "tokenizer.json"
# A quantised network is two or three times as fast, and ranks as well.
_NETWORKS = [
    f"{folder}{name}.onnx" for name in ("model_quantized", "model") for folder in ("onnx/", "")
]
_POOLING, _PROMPTS, _CARD = (
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
    "README.md",
)
_LENGTHS = {"sentence_bert_config.json": "max_seq_length", "config.json": "max_position_embeddings"}
_NOTES = [_POOLING, _PROMPTS, _CARD, *_LENGTHS]

Stamps = tuple[tuple[Path, int, int, int], ...]  # each file, its inode, size and change time


class Usage(NamedTuple):
    pooling: str  # "mean", "cls" or "lasttoken"
    query_prefix: str
    page_prefix: str
    max_tokens: int


def usage_of(folder: Path) -> Usage:
    """From the files of sentence-transformers; and for a model without them, from its card."""

    def config(name: str) -> Any:
        return json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}

    card = (folder / _CARD).read_text(errors="replace") if (folder / _CARD).exists() else ""
    modes, prompts = config(_POOLING), config(_PROMPTS).get("prompts") or {}
    pooling = "cls" if not modes and re.search(r"""pooling: ?['"]cls""", card) else "mean"
    if modes.get("pooling_mode_cls_token") or modes.get("pooling_mode") == "cls":
        pooling = "cls"
    elif modes.get("pooling_mode_lasttoken") or modes.get("pooling_mode") == "lasttoken":
        pooling = "lasttoken"
    if not any(prompts.values()) and re.search(r"""['"]query: .*['"]passage: """, card, re.DOTALL):
        prompts = {"query": "query: ", "passage": "passage: "}
    page_prefix = prompts.get("document") or prompts.get("passage") or ""
    longest = min(config(name).get(key) or 512 for name, key in _LENGTHS.items())
    return Usage(pooling, prompts.get("query") or "", page_prefix, longest)


def stamps_of(name: str) -> Stamps:
    """The tokenizer, the network, any weights that a large one keeps beside it, and the notes."""
    folder = Path(name) if Path(name).is_absolute() else download(name)
    network = folder / next((n for n in _NETWORKS if (folder / n).exists()), _NETWORKS[-1])
    files = [folder / TOKENIZER, network, *sorted(network.parent.glob(f"{network.name}?data*"))]
    files += [folder / note for note in _NOTES if (folder / note).exists()]
    stats = zip(files, map(os.stat, files), strict=True)
    return tuple((file, stat.st_ino, stat.st_size, stat.st_ctime_ns) for file, stat in stats)


@lru_cache(4)
def digest_of(stamps: Stamps) -> str:
    whole = hashlib.sha256()
    for path, *_ in stamps:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def download(name: str) -> Path:
    from huggingface_hub import list_repo_files, snapshot_download, try_to_load_from_cache

    *networks, tokenizer = (try_to_load_from_cache(name, n) for n in (*_NETWORKS, TOKENIZER))
    if isinstance(tokenizer, str) and any(isinstance(path, str) for path in networks):
        return Path(tokenizer).parent  # so that searching never needs the network
    offered = list_repo_files(name)
    network = [f"{one}*" for one in _NETWORKS if one in offered][:1]
    return Path(snapshot_download(name, allow_patterns=[*network, TOKENIZER, *_NOTES]))
