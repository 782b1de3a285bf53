"""Compiled steps that take many bytes at once, by the processor's vector instructions.

Nothing checks bounds: an array needs WIDTH bytes of room after the last place that is given.
Each step is also written in Python, for when the loops are interpreted.
"""

from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from orbcore.jit import compiled

WIDTH = 16
PADDING = bytes(2 * WIDTH)

_BYTE, _MASK, _WORD = map(cgutils.ir.IntType, (8, WIDTH, 64))
_VECTOR = cgutils.ir.VectorType(_BYTE, WIDTH)


def _plain_run_length(array: Any, at: int, stops: tuple[int, ...], least: int) -> int:
    """How many of the next WIDTH bytes come before one that is a stop, or is under `least`."""
    length = 0
    for byte in array[at : at + WIDTH]:
        if byte < least or byte in stops:
            break
        length += 1
    return length


def _run_length(context: Any, array: Any, at: Any, stops: Any, least: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_address(target, builder, array, *arguments[:2]), align=1)
        found = builder.icmp_unsigned("<", vector, _repeated(builder, arguments[3]))
        for stop in cgutils.unpack_tuple(builder, arguments[2]):
            found = builder.or_(
                found, builder.icmp_unsigned("==", vector, _repeated(builder, stop))
            )
        length = builder.cttz(builder.bitcast(found, _MASK), cgutils.false_bit)
        return builder.zext(length, _WORD)

    return numba.int64(array, numba.intp, stops, numba.int64), emit


def _plain_copy_vector(source: Any, at: int, out: Any, used: int) -> None:
    """Copy WIDTH bytes, of which the caller keeps as many as it wants."""
    piece = source[at : at + WIDTH]
    out[used : used + len(piece)] = piece


def _copy_vector(context: Any, source: Any, at: Any, out: Any, used: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = builder.load(_address(target, builder, source, *arguments[:2]), align=1)
        builder.store(vector, _address(target, builder, out, *arguments[2:]), align=1)

    return numba.void(source, numba.intp, out, numba.intp), emit


def _plain_word_at(array: Any, at: int, length: int) -> int:
    """Eight bytes as a number, or `length` bytes if that is fewer."""
    return int.from_bytes(array[at : at + min(length, 8)], "little", signed=length >= 8)


def _word_at(context: Any, array: Any, at: Any, length: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(target, builder, array, *arguments[:2])
        word = builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)
        mask = builder.not_(builder.shl(_WORD(-1), builder.mul(arguments[2], _WORD(8))))
        is_short = builder.icmp_signed("<", arguments[2], _WORD(8))
        return builder.select(is_short, builder.and_(word, mask), word)

    return numba.int64(array, numba.intp, numba.int64), emit


def _address(target: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = target.make_array(kind)(target, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), _VECTOR.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.trunc(number, _BYTE), cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, cgutils.ir.VectorType(cgutils.int32_t, WIDTH)(None))


def _step(definition: Any, plain: Any) -> Any:
    step = intrinsic(definition)
    step.py_func = plain
    return step


run_length = _step(_run_length, _plain_run_length)
copy_vector = _step(_copy_vector, _plain_copy_vector)
word_at = _step(_word_at, _plain_word_at)


@compiled
def copy_bytes(source: Any, start: int, end: int, out: Any, used: int) -> int:
    for step in range(0, end - start, WIDTH):
        copy_vector(source, start + step, out, used + step)
    return used + end - start
