"""The embedding model, for the tests that need one."""

from importlib.util import find_spec

import pytest

from indexer.analysis import model_files
from indexer.analysis.embedding import DEFAULT_MODEL


def require_model() -> None:
    """Skips only where the extra is missing or the hub is out of reach. Other errors are faults."""
    if not find_spec("onnxruntime"):
        pytest.skip("the semantic extra is not installed")
    from httpx2 import TransportError
    from huggingface_hub.errors import OfflineModeIsEnabled

    try:
        model_files.download(DEFAULT_MODEL)
    except (TransportError, OfflineModeIsEnabled) as error:
        pytest.skip(f"{DEFAULT_MODEL} is not cached, and the hub cannot be reached: {error}")
