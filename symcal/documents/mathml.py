"""Pandoc's MathML, spaced as TeX would space it. A browser breaks no line in MathML, so a long formula is cut up."""

import re
from xml.etree.ElementTree import Element, fromstring, tostring

_FORMULA = re.compile(r'([(\[]*)<math display="(inline|block)"[^>]*>(.*?)</math>([.,;:?!)\]]*)', re.DOTALL)
_RELATIONS = set("=<>≤≥≠≈≡⇒⇔⟹⟺")
# In characters. So much fits the line of any phone.
_SHORT = 14
# A browser centres only an accent that has a width, and raises an asterisk that is raised already.
_RESPELT = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0305‾\u0306\u0307\u0308\u030c*", "`´ˆ˜¯¯¯˘˙¨ˇ∗", strict=True))
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "mover", "munderover")


def _is_named_operator(part: Element) -> bool:
    """Such as log, or max with its subscript."""
    base = part[0] if part.tag in _SCRIPTED else part
    return base.tag in ("mi", "mo") and len(base.text or "") > 1 and (base.text or "").isalpha()


def _is_set_off(part: Element) -> bool:
    """Whether it opens with a space, a bracket or a sign."""
    return _is_set_off(part[0]) if part.tag in ("mrow", *_SCRIPTED) and len(part) else part.tag in ("mo", "mspace")


def _mend(element: Element, is_script: bool = False) -> None:
    if element.tag == "mo":
        if element.get("stretchy") != "true":
            element.text = _RESPELT.get(element.text or "", element.text)
        if is_script:
            element.attrib |= {"lspace": "0", "rspace": "0"}
    if element.tag == "mover" and element[1].get("accent") == "true":
        element.set("accent", "true")
    for place, child in enumerate(element):
        _mend(child, is_script or (place > 0 and element.tag in _SCRIPTED))
    for place in range(len(element) - 1, 0, -1) if element.tag in ("mrow", "mtd") else ():
        argument = place + (element[place].text == "\u2061")
        if argument < len(element) and _is_named_operator(element[place - 1]) and not _is_set_off(element[argument]):
            element.insert(argument, Element("mspace", width="0.167em"))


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
    _mend(formula := fromstring(inside)[0])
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
