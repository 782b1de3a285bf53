"""Searches in bytes, as functions: `compiled` can replace those, but not Numba's own methods."""


def find(text: bytes, wanted: bytes, start: int, end: int) -> int:
    return text.find(wanted, start, end)


def find_byte(text: bytes, wanted: int, start: int, end: int) -> int:
    return text.find(wanted, start, end)


def rfind_byte(text: bytes, wanted: int, start: int, end: int) -> int:
    return text.rfind(wanted, start, end)
