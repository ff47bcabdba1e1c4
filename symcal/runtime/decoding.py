"""Text from the bytes of a file or of standard input, as editors and shells save it."""

import codecs

from symcal.errors import InputError

# The mark of UTF-32 begins with that of UTF-16, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def decode(data: bytes, what: str = "the input") -> str:
    """Read UTF-8, UTF-16 or UTF-32, drop a byte-order mark, and end every line with `\\n`."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{what} is not UTF-8 or UTF-16 text (see byte {error.start + 1}); save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{what} is binary data, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unmarked(data: bytes) -> str:
    """UTF-16 without a mark shows by the zero half of each ASCII character."""
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) * 4 <= len(data) or min(even, odd) * 4 > max(even, odd):
        return "utf-8"
    return "utf-16-be" if even > odd else "utf-16-le"
