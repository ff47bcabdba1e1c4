"""The one place where the bytes of a user's file become text."""

import io
import json

from symcal.errors import InputError


def _encoding(start: bytes) -> str:
    """JSON's rule needs a mark or an ASCII first character. Else UTF-16 shows by the zero halves of the later ones."""
    found, even, odd = json.detect_encoding(start[:4]), start[0::2].count(0), start[1::2].count(0)
    if found != "utf-8" or 4 * max(even, odd) <= len(start) or 4 * min(even, odd) > max(even, odd):
        return found
    return "utf-16-be" if even > odd else "utf-16-le"


def text_stream(file: io.BufferedReader, errors: str = "strict") -> io.TextIOWrapper:
    """Reads UTF-8, UTF-16 or UTF-32, drops a byte-order mark, and ends every line with `\\n`."""
    return io.TextIOWrapper(file, _encoding(file.peek(4)), errors)


def decode(data: bytes, what: str = "the input") -> str:
    try:
        text = text_stream(io.BufferedReader(io.BytesIO(data))).read()
    except UnicodeDecodeError as error:
        raise InputError(f"{what} is not UTF-8 or UTF-16 text (see byte {error.start + 1}); save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{what} is binary data, not text; save it as UTF-8")
    return text
