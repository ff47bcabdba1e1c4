"""Pandoc's MathML, mended where a browser would set it unlike TeX. A browser breaks no formula, so we cut long ones."""

import re
from collections.abc import Iterator
from itertools import pairwise
from unicodedata import category
from xml.etree.ElementTree import Element, fromstring, tostring

Row = list[Element]

_FORMULA = re.compile(r'([(\[]*)<math display="(inline|block)"[^>]*>(.*?)</math>([.,;:?!)\]]*)', re.DOTALL)
_RELATIONS, _SIGNS, _BARS = map(set, ("=<>≤≥≠≈≡⇒⇔⟹⟺", "+−", "|‖∥"))
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
_TALL, _LARGE = ("mfrac", "mtable", "msqrt", "mroot", "munder", "munderover"), set("∑∏∫∬∮⋃⋂⋁⋀")
# In characters: what is not worth cutting, and what a phone's line may not hold.
_SHORT, _LONG = 14, 22
# A browser centres only an accent that has a width of its own.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303‾\u0306\u0307\u0308\u030c", "`´ˆ˜¯˘˙¨ˇ", strict=True))
# A bar would touch its letter, and be lost at the size of text.
_FITTED = {"→": {"mathsize": "60%"}, "¯": {"style": "transform: translateY(-0.08em)"}}
_RULES = {("mover", "¯"): "top", ("munder", "_"): "bottom"}
_TIGHT, _WIDE = ({"lspace": width, "rspace": width} for width in ("0", "0.278em"))


def _nucleus(part: Element) -> Element:
    """Without its scripts and braces."""
    is_wrapped = part.tag == "mrow" and len(part) > 0 and all(child.text == "\u2061" for child in part[1:])
    return _nucleus(part[0]) if is_wrapped or part.tag in _SCRIPTED else part


def _sign(part: Element) -> str:
    tag, text = _nucleus(part).tag, _nucleus(part).text or ""
    return text if tag == "mo" or (tag == "mi" and text in (*_SIGNS, "/")) else ""


def _is_named_operator(part: Element) -> bool:
    """Such as log, or max with its subscript."""
    name = _nucleus(part).text or ""
    return _nucleus(part).tag in ("mi", "mo") and len(name) > 1 and name[:2].isalpha()


def _walk(row: Row) -> Iterator[tuple[Element, bool, bool]]:
    """Each part, whether it follows a term, and whether it stands in brackets. A bar may be a bracket or a "given"."""
    opened: list[str] = []
    follows_term = False
    for part in row:
        yield part, follows_term, bool(opened)
        sign = _sign(part)
        kind = category(sign[:1] or " ")
        if sign in _BARS and follows_term and (opened[-1:] == [sign] or part.tag in _SCRIPTED):
            opened = opened[:-1] if opened[-1:] == [sign] else opened
        elif sign in _BARS or kind == "Ps":
            opened, follows_term = [*opened, sign], False
        elif kind == "Pe":
            while opened and opened.pop() in _BARS:
                pass
            follows_term = True
        elif part.tag != "mspace":
            follows_term = not sign and not _is_named_operator(part)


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
        accent.attrib |= {"stretchy": "false"} | _FITTED.get(accent.text or "", {})


def _mend_row(row: Element) -> None:
    """Spaces set off the name of an operator. Pandoc mistakes a sign after a bar, a space or an operator."""
    # A bracket that may stretch takes the width of its largest size, even around one plain line.
    if not any(part.tag in _TALL or part.text in _LARGE or "minsize" in part.attrib for part in row.iter()):
        for bracket in row.findall("mo[@stretchy='true'][@form]"):
            bracket.set("stretchy", "false")
    parts = [part for part in row if part.tag != "mspace"]
    for part, follows_term, _ in list(_walk(parts))[1:]:
        if part.text in _SIGNS and part.tag in ("mi", "mo"):
            part.tag, part.attrib = ("mo", {"form": "infix"}) if follows_term else ("mi", {})
    for part, following in zip(list(row), row[1:], strict=False):
        is_after = _is_named_operator(part) and _nucleus(following).tag not in ("mo", "mspace")
        ends_term = category(_sign(part)[:1] or " ") == "Pe" or not (_sign(part) or part.tag in ("mspace", "mtext"))
        if is_after or (ends_term and _is_named_operator(following)):
            row.insert(list(row).index(following), Element("mspace", width="0.167em"))


def _mend(element: Element, is_script: bool = False) -> None:
    if element.tag == "mo":
        if element.text == "∥" and "form" in element.attrib:
            element.text = "‖"
        element.text = "∗" if element.text == "*" else element.text
        element.attrib |= _WIDE if element.text == ":" else {}
        element.attrib |= _TIGHT if is_script or (element.text in ("|", "‖") and "form" in element.attrib) else {}
    elif element.tag in ("mover", "munder") and element[1].get("accent") == "true":
        _mend_accent(element)
    elif element.tag in ("mrow", "mtd"):
        if "padding-left: 0" in element.get("style", ""):  # An aligned line goes on from the cell before.
            element.insert(0, Element("mi"))
        _mend_row(element)
    for place, child in enumerate(element):
        _mend(child, is_script or (place > 0 and element.tag in _SCRIPTED))


def _length(row: Row) -> int:
    return sum(len(text) for part in row for text in part.itertext())


def _clauses(row: Row) -> list[Row]:
    """What stands between wide spaces."""
    clauses: list[Row] = [[]]
    for part, _, is_enclosed in _walk(row):
        if not is_enclosed and part.tag == "mspace" and float(part.get("width", "0").removesuffix("em")) >= 1:
            clauses.append([])
        else:
            clauses[-1].append(part)
    return [clause for clause in clauses if clause]


def _cut(row: Row, signs: set[str], longer_than: int, *, before: bool) -> list[Row]:
    """At each of these signs that joins two terms, in no brackets. A sum or a max keeps all up to the next relation."""
    places, is_bound = [], False
    for place, (part, follows_term, is_enclosed) in enumerate(_walk(row[:-1]) if _length(row) > longer_than else ()):
        sign, following = _sign(part), row[place + 1]
        is_inside_a_sign = _sign(following) in _RELATIONS or (sign, following.tag) == (",", "mn")  # <= and 1,000
        if sign in signs and follows_term and not (is_enclosed or is_inside_a_sign or (is_bound and sign in _SIGNS)):
            _nucleus(part).set("form", "infix")
            places.append(place + (not before))
        is_bound |= not is_enclosed and (
            sign in _LARGE or (part.tag in ("msub", "munder") and _is_named_operator(part))
        )
    return [row[start:end] for start, end in pairwise([0, *places, len(row)])]


def _written(row: Row, attributes: str = "") -> str:
    # A browser takes a sign with only words beside it for one operator, and puts the sign's spaces around it all.
    row = [*row, Element("mi")] if any(each.tag == "mtext" for part in row for each in part.iter()) else row
    inside = "".join(tostring(part, encoding="unicode", short_empty_elements=False) for part in row)
    return f"<math{attributes}><mrow>{inside}</mrow></math>"


def _display(row: Row) -> str:
    """In nested spans, so that a line breaks at a wide space first, then before a relation, and last before a sign."""
    if row and row[0].tag == "mtable":
        row[0].set("displaystyle", "true")

    def side(parts: Row) -> str:
        terms = (_written(term, ' displaystyle="true"') for term in _cut(parts, _SIGNS, _LONG, before=True))
        return f"<span>{''.join(terms)}</span>"

    sides = ("".join(map(side, _cut(clause, _RELATIONS, _SHORT, before=True))) for clause in _clauses(row))
    return '<span class="display">' + "".join(f"<span>{each}</span>" for each in sides) + "</span>"


def _inline(row: Row, before: str, after: str) -> str:
    """A bracket or a comma of the text stays on the line of its formula."""
    sides = _cut(row, _RELATIONS, _SHORT, before=False)
    pieces = [term for side in sides for term in _cut(side, {",", *_SIGNS}, _LONG, before=False)]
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
