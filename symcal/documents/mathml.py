"""Pandoc's MathML, mended where a browser would set it unlike TeX. A browser breaks no formula, so we cut long ones."""

import re
from collections.abc import Collection
from xml.etree.ElementTree import Element, fromstring, tostring

Row = list[Element]

_FORMULA = re.compile(r'([(\[]*)<math display="(inline|block)"[^>]*>(.*?)</math>([.,;:?!)\]]*)', re.DOTALL)
_RELATIONS, _SIGNS, _OPENING, _CLOSING = map(set, ("=<>≤≥≠≈≡⇒⇔⟹⟺", "+−", "([{⟨", ")]}⟩"))
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
_TALL, _LARGE = ("mfrac", "mtable", "msqrt", "mroot", "munder", "munderover"), set("∑∏∫⋃⋂")
# In characters: what is not worth cutting, and what a phone's line may not hold.
_SHORT, _LONG = 14, 22
# A browser centres only an accent that has a width of its own.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303‾\u0306\u0307\u0308\u030c", "`´ˆ˜¯˘˙¨ˇ", strict=True))
_RULES = {("mover", "¯"): "top", ("munder", "_"): "bottom"}
_TIGHT = {"lspace": "0", "rspace": "0"}


def _first(part: Element) -> Element:
    return _first(part[0]) if part.tag in ("mrow", *_SCRIPTED) and len(part) else part


def _is_named_operator(part: Element) -> bool:
    """Such as log, or max with its subscript."""
    name = _first(part).text or ""
    is_alone = part.tag != "mrow" or (len(part) == 2 and part[1].text == "\u2061")
    return is_alone and _first(part).tag in ("mi", "mo") and len(name) > 1 and name.isalpha()


def _mend_accent(element: Element) -> None:
    base, accent = element
    if side := _RULES.get((element.tag, accent.text or "")):
        element.remove(accent)
        element.tag, element.attrib = "mrow", {"style": f"border-{side}: 0.05em solid; padding-{side}: 0.1em"}
        return
    element.set("accent" if element.tag == "mover" else "accentunder", "true")
    accent.text, is_wide = _ACCENTS.get(accent.text or "", accent.text), base.tag == "mrow" and len(base) > 1
    if is_wide and accent.text in ("ˆ", "˜"):
        accent.attrib |= {"stretchy": "false", "style": f"transform: scaleX({min(len(base), 4) + 0.5})"}
    elif not is_wide:
        accent.attrib |= {"stretchy": "false"} | ({"mathsize": "60%"} if accent.text == "→" else {})


def _mend_row(row: Element) -> None:
    """A space follows the name of an operator. Pandoc takes a sign after a closing bar for that of a number."""
    bars = 0
    # A bracket that may stretch takes the width of its largest size, even around one plain line.
    if not any(part.tag in _TALL or part.text in _LARGE or "minsize" in part.attrib for part in row.iter()):
        for bracket in row.findall("mo[@stretchy='true'][@form]"):
            bracket.set("stretchy", "false")
    for part, following in zip(list(row), row[1:], strict=False):
        if _is_named_operator(part) and _first(following).tag not in ("mo", "mspace"):
            row.insert(list(row).index(following), Element("mspace", width="0.167em"))
        if part.tag == "mo" and part.text == "|" and (bars := bars + 1) % 2 == 0 and following.text in _SIGNS:
            following.tag = "mo"


def _mend(element: Element, is_script: bool = False) -> None:
    if element.tag == "mo":
        if element.text == "∥" and "form" in element.attrib:
            element.text = "‖"
        element.text = "∗" if element.text == "*" else element.text
        element.attrib |= _TIGHT if is_script or (element.text in ("|", "‖") and "form" in element.attrib) else {}
    elif element.tag in ("mover", "munder") and element[1].get("accent") == "true":
        _mend_accent(element)
    elif element.tag in ("mrow", "mtd"):
        _mend_row(element)
    for place, child in enumerate(element):
        _mend(child, is_script or (place > 0 and element.tag in _SCRIPTED))


def _length(row: Row) -> int:
    return sum(len(text) for part in row for text in part.itertext())


def _is_gap(part: Element) -> bool:
    return part.tag == "mspace" and float(part.get("width", "0").removesuffix("em")) >= 1


def _cut(row: Row, signs: Collection[str], longer_than: int, *, before: bool) -> list[Row]:
    """At each of these signs that follows a term and stands in no brackets."""
    pieces: list[Row] = [[]]
    depth, follows_term = 0, False
    for part in row:
        sign = (_first(part).text or "") if _first(part).tag == "mo" and part.tag != "mrow" else ""
        depth += (sign in _OPENING) - (sign in _CLOSING)
        is_cut = follows_term and not depth and sign in signs and _length(row) > longer_than
        if is_cut:
            _first(part).set("form", "infix")
        pieces += [[]] if is_cut and before else []
        pieces[-1].append(part)
        pieces += [[]] if is_cut and not before else []
        follows_term = follows_term if part.tag == "mspace" else not sign or sign in _CLOSING
    return [piece for piece in pieces if piece]


def _written(row: Row, attributes: str = "") -> str:
    inside = "".join(tostring(part, encoding="unicode", short_empty_elements=False) for part in row)
    return f"<math{attributes}><mrow>{inside}</mrow></math>"


def _display(row: Row) -> str:
    """In nested spans, so that a line breaks at a wide space first, then before a relation, and last before a sign."""
    if row and row[0].tag == "mtable":
        row[0].set("displaystyle", "true")
    clauses: list[Row] = [[]]
    for part in row:
        if _is_gap(part) and clauses[-1]:
            clauses.append([])
        elif not _is_gap(part):
            clauses[-1].append(part)

    def side(parts: Row) -> str:
        terms = (_written(term, ' displaystyle="true"') for term in _cut(parts, _SIGNS, _LONG, before=True))
        return f"<span>{''.join(terms)}</span>"

    sides = ("".join(map(side, _cut(clause, _RELATIONS, _SHORT, before=True))) for clause in clauses if clause)
    return '<span class="display">' + "".join(f"<span>{each}</span>" for each in sides) + "</span>"


def _inline(row: Row, before: str, after: str) -> str:
    """A bracket or a comma of the text stays on the line of its formula."""
    sides = _cut(row, _RELATIONS, _SHORT, before=False)
    pieces = [term for side in sides for term in _cut(side, {",", *_SIGNS}, _LONG, before=False)] or [row]
    written = [_written(piece) for piece in pieces]
    written[0] = before + written[0]
    written[-1] += after
    return "".join(
        f'<span class="{"long" if _length(piece) > _SHORT else "tied"}">{text}</span>'
        for piece, text in zip(pieces, written, strict=True)
    )


def _formula(found: re.Match[str]) -> str:
    before, kind, inside, after = found.groups()
    _mend(formula := fromstring(inside)[0])
    row = list(formula) if formula.tag == "mrow" and not formula.attrib else [formula]
    return before + _display(row) + after if kind == "block" else _inline(row, before, after)


def breakable(page: str) -> str:
    """Pandoc's HTML with each formula in pieces, which templates/web/handout.css lays out."""
    return _FORMULA.sub(_formula, page)
