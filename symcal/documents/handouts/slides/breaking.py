"""What is too tall for one slide goes on over several, cut where that hurts least."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from symcal.documents.handouts.slides import heights
from symcal.documents.handouts.slides.atoms import (
    arguments,
    atoms,
    cut_at,
    ends_sentence,
    environment,
    is_balanced,
    is_block,
    is_display,
)
from symcal.documents.handouts.slides.heights import DISPLAY_GAP, LINE, PARAGRAPH_GAP

_ROOM = 186.0  # in pt
# What it costs to cut after each of these, to take one more slide, and to shrink a slide by one per cent.
_PARAGRAPH, _SENTENCE, _ROW, _WORD, _NEVER = 0.0, 4.0, 6.0, 20.0, math.inf
_IN_THEOREM, _IN_LIST, _SLIDE, _SHRINKING = 14.0, 1.0, 10.0, 1.4
# A table of a few rows is read as one. Lines of text beyond a few make a wall, and each costs so much.
_FEW_ROWS, _IN_SHORT_TABLE, _FEW_LINES, _WALL = 7, 40.0, 8.3, 10.0
# A slide that is less full than this costs up to so much.
_NEARLY_EMPTY, _ORPHAN = 0.4, 30.0
_LISTS = ("itemize", "enumerate", "description")
_REOPENED = ("center", "quote", "quotation", "flushleft", "flushright", "verse", "table", "figure", "small")
_LONG_GROUP = re.compile(
    r"(\\(?:emph|text[a-z]{2})\{|\\textcolor\{[^{}]*\}\{"
    r"|\{(?:\\(?:small|\w+size|[Ll]arge|em|\w+shape|\w+series)\b\s*)*)(.{400,})\}",
    re.DOTALL,
)
_REST = "symcal-rest-of"
_COUNTERS = ("enumi", "enumii", "enumiii", "enumiv")


@dataclass
class _Piece:
    """A cut after it has a `cost`, and must be followed by `closing`. The next slide then starts with `reopening`."""

    latex: str
    height: float
    cost: float = _NEVER
    closing: str = ""
    reopening: str = ""
    lines_of_text: float = 0.0


def _inside(pieces: list[_Piece], opening: str, closing: str, reopening: str, height: float) -> list[_Piece]:
    pieces = pieces or [_Piece("", 0)]
    for piece in pieces[:-1]:
        piece.closing, piece.reopening = piece.closing + closing, reopening + piece.reopening
    pieces[0].latex, pieces[0].height = opening + pieces[0].latex, pieces[0].height + height
    pieces[-1] = _Piece(pieces[-1].latex + closing, pieces[-1].height, lines_of_text=pieces[-1].lines_of_text)
    return pieces


def _rows(body: str) -> list[str]:
    """Each with its end, and with the rules and spaces that follow that."""
    rows = [""]
    for atom in atoms(body):
        is_trailing = re.fullmatch(r"\s+|\*?\[.*\]|\\(?:hline|\w+rule|addlinespace|cline)\b\S*", atom)
        if not is_trailing and r"\\" in atoms(rows[-1]):
            rows.append("")
        rows[-1] += atom
    return rows


def _table(body: str) -> list[_Piece]:
    """A ruled first row is the head, and is repeated."""
    columns, body = arguments(body, 1)
    rows = _rows(body)
    cost = _IN_SHORT_TABLE if len(rows) <= _FEW_ROWS else _ROW
    pieces = [_Piece(row, heights.table_row(row, columns), cost) for row in rows]
    for piece, following in zip(pieces, rows[1:], strict=False):
        piece.cost += _ROW * bool(re.match(r"(?:\s|\\symcalragged)*&", following))  # it would lose its name
    opening, head = r"\begin{tabular}" + columns, "\\toprule\n" * (r"\toprule" in body)
    if re.search(r"\\(?:midrule|hline)\s*$", rows[0]):
        head, pieces[0].cost = rows[0], _NEVER
    for piece in pieces:
        piece.closing = r"\bottomrule" * (r"\bottomrule" in body)
    return _inside(pieces, opening, r"\end{tabular}", opening + head, 6)


def _display(atom: str) -> list[_Piece]:
    name, body = environment(atom)
    if name.rstrip("*") not in ("align", "gather", "flalign", "eqnarray"):
        return [_Piece(atom, heights.formula(atom) + DISPLAY_GAP)]
    pieces = [_Piece(row, heights.formula(row.rpartition(r"\\")[0] or row), _ROW) for row in _rows(body)]
    return _inside(pieces, rf"\begin{{{name}}}", rf"\end{{{name}}}", rf"\begin{{{name}}}", DISPLAY_GAP)


def _mended(slide: str) -> str:
    """The rest of a theorem has no head and takes no number, and a display that was cut gets no empty row."""
    slide = re.sub(rf"{_REST}(\{{[^{{}}]*\}})(.*?)\\end\1", r"\2", slide, flags=re.DOTALL)
    return re.sub(r"\\\\(?:\[[^]]*\])?\s*(?=\\end\{(?:align|gather|flalign|eqnarray)\*?\})", "", slide).strip()


class Breaker:
    """`theorems` are the environments that go in a box."""

    def __init__(self, theorems: Collection[str]) -> None:
        self._theorems = theorems
        self._last_numbers: dict[int, int] = {}

    def _list(self, name: str, body: str, width: float, depth: int) -> list[_Piece]:
        options, body = arguments(body, 0)
        lead, *items = cut_at(body, r"\item")
        opening, pieces = rf"\begin{{{name}}}{options}", []
        counter_name, number = _COUNTERS[min(depth, 3)], 0
        if start := re.search(r"\\setcounter\{enum\w+\}\{(\d+)\}", lead):
            number = int(start[1])
        elif start := re.search(r"\bstart\s*=\s*(\d+)", options):
            number = int(start[1]) - 1
        elif name == "enumerate" and re.search(r"\bresume\b", options):  # enumitem forgets at the end of a frame
            number = self._last_numbers.get(depth, 0)
            lead = rf"\setcounter{{{counter_name}}}{{{number}}}{lead}"
        for item in items:
            label, text = arguments(item.lstrip(), 0)
            number += not label
            counter = rf"\setcounter{{{counter_name}}}{{{number}}}" * (name == "enumerate") + "\n"
            own = self._pieces(text.rstrip(), width - 1.6, depth + (name == "enumerate"))
            guard = "{}" * text.lstrip().startswith("<")  # or it would be read as an overlay, and vanish
            own = _inside(own, rf"\item{label} {guard}", "", "\\item[] ", 0)
            own[-1].latex, own[-1].cost = own[-1].latex + "\n", _PARAGRAPH
            for piece in own:
                piece.reopening, piece.cost = counter + piece.reopening, piece.cost + _IN_LIST
            pieces += own
        if name == "enumerate":
            self._last_numbers[depth] = number
        return _inside(pieces, opening + (lead or "\n"), rf"\end{{{name}}}", opening, 0)

    def _block(self, atom: str, width: float, depth: int) -> list[_Piece]:
        name, body = environment(atom)
        opening, closing = rf"\begin{{{name}}}", rf"\end{{{name}}}"
        if is_display(atom):
            return _display(atom)
        if name in _LISTS:
            return self._list(name, body, width, depth)
        if name == "tabular":
            return _table(body)
        if name == "verbatim":
            return _inside(
                [_Piece(line, LINE, _ROW) for line in body.splitlines(True)], opening, closing, opening + "\n", 0
            )
        options, body = arguments(body, 0)
        if name in _REOPENED and r"\symcalenlarged" in body:  # a plot keeps its note
            return [_Piece(atom, sum(piece.height for piece in self._pieces(body, width, depth)))]
        if name in _REOPENED:
            return _inside(self._pieces(body, width - 4, depth), opening + options, closing, opening, PARAGRAPH_GAP)
        if name == "proof":
            head, body = options[1:-1] or "Proof", body.replace(r"\qedhere", "").strip()
            return self._pieces(f"\\par \\emph{{{head}.}} {body}\n\n", width, depth)
        if name not in self._theorems:
            return [_Piece(atom, heights.unbroken(atom, width))]
        pieces = self._pieces(body, width - 1.5, depth)
        for piece in pieces:
            piece.cost += _IN_THEOREM
        box = "\\begin{symcalbox}\n"
        opening, reopening = box + opening + options, f"{box}{_REST}{{{name}}}"
        return _inside(pieces, opening, closing + "\n\\end{symcalbox}", reopening, 22)

    def _pieces(self, latex: str, width: float, depth: int) -> list[_Piece]:
        pieces, lines, last = [_Piece("", 0)], 0.0, ""

        def end_line(gap: float) -> None:
            nonlocal lines
            pieces[-1].height += (math.ceil(lines) - lines) * LINE + gap * (lines > 0)
            lines = 0

        for atom in atoms(latex):
            if atom.isspace() or atom == r"\par":
                pieces[-1].latex += atom
                is_paragraph = atom.count("\n") > 1 or atom == r"\par"
                if last or (is_paragraph and len(pieces) > 1):
                    cost = _PARAGRAPH if is_paragraph else _SENTENCE if ends_sentence(last) else _WORD
                    pieces[-1].cost = min(pieces[-1].cost, cost)
                if is_paragraph:
                    end_line(PARAGRAPH_GAP)
                continue
            if is_block(atom) or r"\begin{picture}" in atom:
                end_line(0)
                pieces[-1].cost += _SENTENCE * (is_display(atom) or environment(atom)[0] == "center")
                pieces += self._block(atom, width, depth)
                pieces[-1].cost = _WORD if is_display(atom) and not ends_sentence(atom) else _PARAGRAPH + 1
            elif (group := _LONG_GROUP.fullmatch(atom)) and is_balanced(group[2]):
                pieces += _inside(self._pieces(group[2], width, depth), group[1], "}", group[1], 0)
            else:
                lines += (share := heights.lines(atom + " ", width))
                pieces.append(_Piece(atom, share * LINE, lines_of_text=share))
                if atom == r"\\":
                    end_line(0)
            # What follows a command may be its argument.
            last = "" if re.search(r"\\(?:[A-Za-z]+|\\)$", atom) and not is_block(atom) else atom
        end_line(PARAGRAPH_GAP)
        return pieces

    def slides(self, latex: str) -> list[str]:
        pieces = self._pieces(latex.strip(), heights.WIDTH, 0)
        pieces[-1].cost = 0
        # For each number of pieces, the least cost of showing them, and where the last slide then starts.
        best = [(0.0, 0)]
        for end, piece in enumerate(pieces, 1):
            choices, height, text = [(math.inf, 0)], 0.0, 0.0
            for start in reversed(range(end)) if piece.cost < _NEVER else ():
                height, text = height + pieces[start].height, text + pieces[start].lines_of_text
                fill = height / _ROOM
                if fill > 2 and min(choices)[0] < math.inf:
                    break
                misfit = _SHRINKING * 100 * (fill - 1) if fill > 1 else 5 * (1 - fill) ** 2
                misfit += _WALL * max(text - _FEW_LINES, 0) + _ORPHAN * max(1 - fill / _NEARLY_EMPTY, 0)
                choices.append((best[start][0] + _SLIDE + misfit + piece.cost, start))
            best.append(min(choices))
        slides, end = [], len(pieces)
        while end:
            start = best[end][1]
            body = "".join(piece.latex for piece in pieces[start:end])
            slides.append(_mended((pieces[start - 1].reopening if start else "") + body + pieces[end - 1].closing))
            end = start
        return slides[::-1]
