"""A browser never breaks a line inside MathML, so a long formula is cut where TeX might break it."""

import re
from xml.etree.ElementTree import Element, fromstring, tostring

_FORMULA = re.compile(r'([(\[]*)<math display="(inline|block)"[^>]*>(.*?)</math>([.,;:?!)\]]*)', re.DOTALL)
_RELATIONS = set("=<>≤≥≠≈≡⇒⇔⟹⟺")
# In characters. So much fits the line of any phone.
_SHORT = 14


def _length(parts: list[Element]) -> int:
    return sum(len(text) for part in parts for text in part.itertext())


def _is_gap(part: Element) -> bool:
    return part.tag == "mspace" and float(part.get("width", "0").removesuffix("em")) >= 1


def _pieces(row: list[Element], is_display: bool) -> list[list[Element]]:
    """A line of text breaks after a relation, and a display before it, or at a wide space. None breaks in brackets."""
    pieces: list[list[Element]] = [[]]
    depth = 0
    for part in row:
        sign = part.text or "" if part.tag == "mo" else ""
        depth += (sign in set("([{⟨")) - (sign in set(")]}⟩"))
        is_relation = not depth and sign in _RELATIONS
        if is_relation and is_display and pieces[-1]:
            pieces.append([])
        pieces[-1].append(part)
        if (is_relation and not is_display) or (not depth and _is_gap(part)):
            pieces.append([])
    return [piece for piece in pieces if piece]


def _written(parts: list[Element], attributes: str = "") -> str:
    inside = "".join(tostring(part, encoding="unicode", short_empty_elements=False) for part in parts)
    return f"<math{attributes}><mrow>{inside}</mrow></math>"


def _display(row: list[Element]) -> str:
    """Each clause between wide spaces wraps as a whole before it wraps inside."""
    clauses = [""]
    for piece in _pieces(row, True):
        is_last = _is_gap(piece[-1])
        clauses[-1] += _written(piece[: -1 if is_last else None], ' displaystyle="true"')
        clauses += [""] * is_last
    return '<span class="display">' + "".join(f"<span>{clause}</span>" for clause in clauses if clause) + "</span>"


def _cut(found: re.Match[str]) -> str:
    before, kind, inside, after = found.groups()
    formula = fromstring(inside)[0]
    row = list(formula) if formula.tag == "mrow" else [formula]
    if kind == "block":
        return before + _display(row) + after
    pieces = _pieces(row, False) if _length(row) > _SHORT else [row]
    written = [_written(piece) for piece in pieces]
    # A bracket or a comma stays on the line of its formula.
    written[0] = before + written[0]
    written[-1] += after
    return "".join(
        f'<span class="{"long" if _length(piece) > _SHORT else "tied"}">{text}</span>'
        for piece, text in zip(pieces, written, strict=True)
    )


def breakable(page: str) -> str:
    """Pandoc's HTML with each formula in pieces, which templates/web/handout.css lays out."""
    return _FORMULA.sub(_cut, page)
