"""LaTeX cut into the parts that stand at its top level, and what the templates of slides do with them."""

import re
from collections.abc import Iterator

from symcal.documents.latex.text import VERBATIM, Tex

_TOKEN = re.compile(rf"{VERBATIM.pattern}|\\(?:begin|end)\s*\{{[^{{}}]*\}}|\\[A-Za-z]+|(?s:\\.)|\$\$|\s+|.")
_ENVIRONMENT = re.compile(r"\\begin\s*\{([^{}]*)\}(.*)\\end\s*\{\1\}", re.DOTALL)
_OPENS = re.compile(r"\{|\\[\[(]|\\begin\s*\{[^{}]*\}")
_CLOSES = re.compile(r"\}|\\[\])]|\\end\s*\{[^{}]*\}")
_BLOCK = re.compile(r"\\begin\s*\{|\\\[|\$\$")
_ALONE = ("&", "\\\\", r"\item")
_DISPLAY = re.compile(
    r"\\\[|\$\$|\\begin\s*\{(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath)\*?\}"
)
_SENTENCE = re.compile(r"[A-Z]|\\(?:emph|textbf)\b")
_FOLLOWS_ON = re.compile(r"(?:So|Hence|That|This|Then|Its?)\b")
_PROOF_OF_LEMMA = re.compile(
    r"(?:\\emph\{Proof of the lemma\.\}|\\begin\{proof\})(.*?)(?:\\end\{proof\}|\n\n)", re.DOTALL
)
# In characters of LaTeX.
_SHORT_BULLET, _LONG_BULLET, _SHORT_STAGE = 35, 110, 200
_ABBREVIATION = re.compile(r"\(?(?:(?:[A-Za-z]\.)+|(?:[A-Z][a-z]{1,3}|cf|vs|al|resp|approx)\.)")
_FULL_STOP = re.compile(r"[.?!](?:\s|\}|''|\$|\\\]|\\end\{\w+\*?\})*$")


def _groups(latex: str) -> Iterator[str]:
    """Single tokens, but a group, a formula or an environment as a whole."""
    group, unclosed = "", [""]
    for token in (found[0] for found in _TOKEN.finditer(latex)):
        group += token
        if token == unclosed[-1] or (_CLOSES.fullmatch(token) and unclosed[1:]):
            unclosed.pop()
        elif token in ("$", "$$") and unclosed[-1] != "$":
            unclosed.append(token)
        elif _OPENS.fullmatch(token):
            unclosed.append("}")
        if len(unclosed) == 1:
            yield group
            group = ""
    yield from filter(None, [group])


def atoms(latex: str) -> list[str]:
    """Words, spaces, displays, environments, and the marks between cells, rows and items. They add up to `latex`."""
    found, is_in_word = [], False
    for group in _groups(latex):
        is_letter = not (group.isspace() or group in _ALONE or is_block(group))
        found += [""] * (not (is_letter and is_in_word))
        found[-1] += group
        is_in_word = is_letter
    return found


def cut_at(latex: str, mark: str) -> list[str]:
    parts = [""]
    for atom in atoms(latex):
        parts[-1:] = [parts[-1], ""] if atom == mark else [parts[-1] + atom]
    return parts


def is_balanced(latex: str) -> bool:
    return "}" not in _groups(latex)


def is_block(atom: str) -> bool:
    return bool(_BLOCK.match(atom))


def is_display(atom: str) -> bool:
    return bool(_DISPLAY.match(atom))


def ends_sentence(atom: str) -> bool:
    return bool(_FULL_STOP.search(atom)) and not _ABBREVIATION.fullmatch(atom)


def environment(atom: str) -> tuple[str, str]:
    """The name and the body, which are empty for any other atom."""
    found = _ENVIRONMENT.fullmatch(atom)
    return (found[1], found[2]) if found else ("", "")


def arguments(latex: str, braces: int) -> tuple[str, str]:
    """The optional arguments and so many in braces at its start, and the rest."""
    taken, is_optional = "", False
    for group in _groups(latex):
        if not (is_optional or group == "[" or (braces and (group[0] == "{" or group.isspace()))):
            break
        braces -= group[0] == "{" and not is_optional
        is_optional = group == "[" or (is_optional and group != "]")
        taken += group
    return taken, latex[len(taken) :]


def picked(latex: str, name: str) -> list[Tex]:
    """The environments of this name, so that a slide states a theorem in the very words of the handout."""
    return [Tex(found[0]) for found in re.finditer(rf"\\begin\{{{name}\}}.*?\\end\{{{name}\}}", latex, re.DOTALL)]


def with_proofs(latex: str) -> list[tuple[Tex, Tex]]:
    """As (text, the proof that follows it). The last text has none."""
    pairs, text = [], ""
    for atom in atoms(latex):
        name, body = environment(atom)
        if name == "proof":
            pairs.append((Tex(text.strip()), Tex(body.strip())))
        text = "" if name == "proof" else text + atom
    return [*pairs, (Tex(text.strip()), Tex())]


def stages(proof: str) -> list[tuple[Tex, Tex]]:
    """As (heading, text). Lemmas and their proofs stand apart, so that one sees where the main argument goes on."""
    *lemmas, rest = _PROOF_OF_LEMMA.split(proof)
    found: list[tuple[str, str]] = []
    for statement, reason in zip(lemmas[::2], lemmas[1::2], strict=True):
        found += [("another lemma" if found else "a lemma", statement), ("why the lemma holds", reason)]
    found += _headed(rest, "back to our loss" if found else "")
    return [(Tex(heading), Tex(text)) for heading, text in found]


def _headed(proof: str, first_heading: str) -> list[tuple[str, str]]:
    """Cut at each paragraph that opens with a heading in italics."""
    first, *rest = re.split(r"(?:^|\n\n)\s*\\emph\{((?:[^{}]|\{[^{}]*\})*)\.\}", proof)
    found = [(first_heading, first)] * bool(first.strip())
    for heading, text in zip(rest[::2], rest[1::2], strict=True):
        heading = heading[:1].lower() + heading[1:]
        if found and found[-1][0] != first_heading and len(found[-1][1]) < _SHORT_STAGE:
            short_heading, short_text = found.pop()
            heading, text = f"{short_heading}, and {heading}", f"{short_text}\n\n{text}"
        found.append((heading, text))
    return found


def _is_full(bullet: str, next_word: str) -> bool:
    if re.search(r"\n\s*\n\s*$", bullet):
        return True
    if _FOLLOWS_ON.match(next_word):
        return len(bullet.rpartition(r"\]")[2]) > _LONG_BULLET
    return len(bullet) > _SHORT_BULLET


def bulleted(latex: str) -> Tex:
    """A bullet for each sentence, which keeps the display, the table or the conclusion that follows it."""
    before, *rest = re.split(r"(\\begin\{lemma\}.*?\\end\{lemma\})", latex, maxsplit=1, flags=re.DOTALL)
    if rest:
        return Tex("\n\n".join([bulleted(before), rest[0], bulleted(rest[1])]))
    items, is_over = [""], False
    for atom in atoms(latex.strip()):
        if is_over and _SENTENCE.match(atom) and _is_full(items[-1], atom):
            items.append("")
        items[-1] += atom
        # The line breaker leaves a mark of its own after a display.
        if any(character.isascii() for character in atom.strip()):
            is_over = ends_sentence(atom) or (is_block(atom) and not is_display(atom))
    if len(items) == 1:
        return Tex(items[0])
    body = "".join(f"\\item {item.strip()}\n\n" for item in items)
    return Tex(f"\\begin{{itemize}}\n{body}\\end{{itemize}}")
