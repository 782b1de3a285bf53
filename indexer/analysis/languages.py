"""Language tags."""

import re
from functools import lru_cache

_SAME = {"nb": "no", "nn": "no", "und": "", "mul": "", "zxx": ""}


@lru_cache(256)
def language_code(tag: str) -> str:
    """`pt` for `pt-BR`, and empty for anything that is no language tag."""
    code = re.split(r"[-_,\s]", tag.strip().lower())[0]
    return _SAME.get(code, code) if re.fullmatch("[a-z]{2,3}", code) else ""
