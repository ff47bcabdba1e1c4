"""The lecturer's own LaTeX: its slips, and what the preamble needs so that it compiles."""

import re
from collections.abc import Iterable

from symcal.documents.latex.text import VERBATIM, Tex, for_pdflatex, is_other_script
from symcal.errors import InputError

_COMMENT = re.compile(rf"{VERBATIM.pattern}|\\[A-Za-z]+(?P<glued>%[^\n]*\n?)|\\.|(?P<comment>%[^\n]*\n?)")
_PERCENTAGE = re.compile(r"\d+%[ .,;:)]*\w")
# Where _ ^ & and # have a meaning: in mathematics, in an environment, and in the argument of a command.
_NOT_PROSE = re.compile(
    r"\\begin\b.*\\end\b|\\\[.*?\\\]|\\\(.*?\\\)|\\\W|\\_|\$\$.*?\$\$|\$(?:\\.|[^\\$])*\$|\{.*?\}", re.DOTALL
)
# Pandoc knows these without being told, and LaTeX does not.
_PACKAGES = {
    "bm": r"\\bm\b",
    "mathrsfs": r"\\mathscr\b",
    "mathtools": r"\\(?:[cC]oloneqq?|eqqcolon|x[LR][a-z]+arrow|xleftrightarrow)\b"
    r"|\\begin\{(?:[dr]cases|[pbv]?matrix\*)\}",
    "xcolor": r"\\(?:textcolor|colorbox|color)\b",
    "enumerate": r"\\begin\{enumerate\}\s*\[[^]=]*\]",
    "cancel": r"\\[bx]?cancel\b",
    "ulem": r"\\(?:sout|uline)\b",
    "csquotes": r"\\enquote\b",
    "hyperref": r"\\(?:href|autoref)\b",
    "url": r"\\url\b",
}
_PACKAGE_OPTIONS = {"hyperref": "[hidelinks]", "ulem": "[normalem]"}
# These change numbers or labels, and pandoc passes over them without a word.
_RENUMBERING = re.compile(
    r"\\(?:renewcommand\*?\s*\{?|def\s*)\\(?:label(enum|item)[iv]+|the(enum|equation|(?:sub)?section|exercise|theorem)[iv]*)\b"
    r"|\\(?:numberwithin|counterwithin|setcounter|addtocounter)\s*\{(?!enum|page|tocdepth)(\w+)\}"
    r"|\\setlist\b(?=(?:\[[^]]*\])?\{[^}]*\b(label|ref|start|resume)\b)"
)
# Where a counter shows. Any other is that of an environment of its name.
_SHOWN_BY = {
    "enum": r"\\begin\{enumerate\}",
    "item": r"\\begin\{itemize\}",
    "equation": r"\\begin\{(?:equation|align|alignat|flalign|gather|multline|eqnarray)\}",
    "theorem": r"\\begin\{(?:theorem|proposition|lemma|corollary|definition|example|remark)\}",
    **dict.fromkeys(("label", "ref", "start", "resume"), r"\\begin\{(?:enumerate|itemize)\}"),
    **dict.fromkeys(("secnumdepth", "section"), r"\\(?:sub)*section\{"),
    **dict.fromkeys(("figure", "table"), r"\\caption\b"),
}
# Pandoc lets a lecturer define these anew, and LaTeX objects that it has them.
_TAKEN = re.compile(
    r"\\(?:newcommand|DeclareMathOperator)\*?\s*\{?\\(?P<command>[HLOPSabcdijklortuv]|Pr|Re|Im|vec|div|exp|det|dim|ker|deg)\b"
    r"|\\newtheorem\*?\s*\{(?P<environment>theorem|proposition|lemma|corollary|definition|example|remark|exercise)\}"
)
# Pandoc takes all of the digits, so the PDF and the .tex would differ.
LONG_SCRIPT = re.compile(r"(?<!\\)[_^]\d{2,}")


def checked(latex: str, *, is_preamble: bool) -> Tex:
    """Without its comments, in which an answer might reach the students."""

    def uncommented(found: re.Match[str]) -> str:
        if not (comment := found["comment"] or found["glued"]):
            return found[0]
        if _PERCENTAGE.match(latex, max(found.start() - 1, 0)):
            raise InputError(rf"LaTeX would drop `{comment.strip()[:40]}`; write \% for a percent sign")
        # A blank line after a comment still ends the paragraph, and the name of a command still ends at it.
        ends_line = re.match(r"[ \t]*\n", latex[found.end() :])
        return found[0].removesuffix(comment) + ("\n" if ends_line else " " if found["glued"] else "")

    latex = _COMMENT.sub(uncommented, latex).strip()
    plain = VERBATIM.sub("", latex)
    bare = re.sub(r"\\[^A-Za-z]", "", plain)
    if bare.count("{") != bare.count("}"):
        raise InputError("its braces { and } do not match")
    if bare.count("$") % 2:
        raise InputError(r"a $ is not closed (write \$ for a dollar sign, and \% for a percent sign)")
    if whole := re.search(r"\\(?:begin|end)\{document\}|\\documentclass|\\endinput", bare):
        raise InputError(f"it is part of a document, so it cannot hold {whole[0]}")
    if not is_preamble and (heading := re.search(r"\\(title|author|date)\b", bare)):
        raise InputError(f"give the {heading[1]} with the key `{heading[1]}`, at the top of the file")
    if not is_preamble and (stray := re.search("[_^&#]", _NOT_PROSE.sub("", plain))):
        way = "put the formula between $ signs" if stray[0] in "_^" else rf"write \{stray[0]}"
        raise InputError(f"LaTeX does not take {stray[0]} in plain text; {way}")
    return Tex(latex)


def renumbering(latex: str, bodies: str) -> str | None:
    """The first command in `latex` that changes a number or a label which `bodies` print."""
    for found in _RENUMBERING.finditer(VERBATIM.sub("", latex)):
        counter = next(filter(None, found.groups()))
        if re.search(_SHOWN_BY.get(counter, rf"\\(?:begin\{{)?{counter}\b"), bodies):
            return found[0]
    return None


def _freed(definition: re.Match[str]) -> str:
    if name := definition["environment"]:
        return rf"\symcalforget{{{name}}}\symcalforget{{c@{name}}}{definition[0]}"
    return rf"\symcalforget{{{definition['command']}}}{definition[0]}"


def preamble(macros: str | None, paragraphs: Iterable[str]) -> Tex:
    """The macros, followed by the packages and the characters that they and the paragraphs use."""
    macros = macros or ""
    whole = "\n".join([macros, *paragraphs])
    defined = re.findall(r"\\(?:(?:new|provide)command|def|let|DeclareMathOperator)\*?\s*\{?(\\[A-Za-z]+)", whole)
    lines = [_TAKEN.sub(_freed, macros)]
    if lines != [macros]:
        lines.insert(0, r"\providecommand{\symcalforget}[1]{\expandafter\let\csname#1\endcsname\relax}")
    for name, sign in (("lt", "<"), ("gt", ">")):
        lines += [rf"\providecommand{{\{name}}}{{{sign}}}"] * bool(re.search(rf"\\{name}\b", whole))
    for package, pattern in _PACKAGES.items():
        is_loaded = re.search(rf"\\usepackage.*\b{'enum' if package == 'enumerate' else package}", macros)
        if not is_loaded and set(re.findall(pattern, whole)) - set(defined):
            lines.append(rf"\usepackage{_PACKAGE_OPTIONS.get(package, '')}{{{package}}}")
    for character in sorted(set(whole)):
        if (spelling := for_pdflatex(character)) is not None:
            declaration = rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{spelling}}}"
            if is_other_script(character):  # LaTeX, or a package of the lecturer's, may know it after all.
                declaration = rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else{declaration}\fi"
            lines.append(rf"\ifdefined\Umathchar\else{declaration}\fi")
    return Tex("\n".join(lines).strip())
