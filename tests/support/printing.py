"""Formats the records of a printf buffer, which ferry.h describes."""

import ctypes
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d*)?)(?:v(\d+))?(hh|hl|h|ll|l)?([a-zA-Z%])")
LENGTHS = {"hh": 1, "h": 2, "hl": 4, "l": 8, "ll": 8, None: 4}
FLOATS = {2: "e", 4: "f", 8: "d"}


def _in_c(conversion: str, value: Any) -> str:
    text = ctypes.create_string_buffer(1 << 16)
    ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(len(text)), conversion.encode(), value)
    return text.value.decode(errors="replace")


def _scalar(flags: str, length: str | None, letter: str, data: bytes,
            formats: Sequence[dict[str, Any]]) -> str:
    if letter in "aAeEfFgG":
        return _in_c(f"%{flags}{letter}", ctypes.c_double(*struct.unpack(FLOATS[len(data)], data)))
    if letter == "s":
        text = formats[int.from_bytes(data, "little")]["text"]
        return _in_c(f"%{flags}s", text.encode(errors="surrogateescape"))
    size = len(data) if letter == "p" else LENGTHS[length]
    number = ctypes.c_int64(int.from_bytes(data[:size], "little", signed=letter in "di"))
    return _in_c(f"%{flags}{'' if letter in 'cp' else 'll'}{letter}", number)


def _record(text: str, arguments: Iterator[bytes], formats: Sequence[dict[str, Any]]) -> str:
    def convert(match: re.Match[str]) -> str:
        flags, lanes, length, letter = match.groups()
        if letter == "%":
            return "%"
        data, count = next(arguments), int(lanes or 1)
        size = len(data) // (4 if count == 3 and len(data) % 3 else count)
        return ",".join(_scalar(flags, length, letter, data[lane * size:][:size], formats)
                        for lane in range(count))
    return CONVERSION.sub(convert, text)


def printed(buffer: bytes, formats: Sequence[dict[str, Any]]) -> str:
    """Of the first record that doesn't fit, only the index is there."""
    end = min(4 + 4 * int.from_bytes(buffer[:4], "little"), len(buffer))
    at, text = 4, ""
    while at < end:
        form, arguments = formats[int.from_bytes(buffer[at:at + 4], "little")], []
        at += 4
        for size in form["argument_sizes"]:
            arguments.append(buffer[at:at + size])
            at += size + -size % 4
        if at <= end:
            text += _record(form["text"], iter(arguments), formats)
    return text
