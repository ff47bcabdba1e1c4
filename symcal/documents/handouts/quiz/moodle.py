"""Moodle XML, as https://docs.moodle.org/en/Moodle_XML_format describes it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree as xml

from symcal.documents.handouts.quiz.questions import Accepted
from symcal.runtime.record import Record

# A column of Moodle's database holds 255.
LONGEST_NAME = 200
_NOT_XML = re.compile("[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# Moodle searches the HTML for these, and a character reference hides them: the blank in which a numerical question
# puts its box, the address of attached files, and the emoticons that a filter turns into pictures.
_MARKS = re.compile(
    r"_(?=____)|@(?=@)|:(?=o?\)|\()|(?<=[:;VB^8P|}x])-(?=[][()DPpIXo/.|])"
    r"|(?:(?<=\([hyn ])|(?<=\(grr)|(?<=\(heart)|(?<=\(martin))\)"
)
_SETTINGS = {
    "multichoice": {"single": "true", "shuffleanswers": "1", "answernumbering": "abc"},
    "numerical": {},
    "essay": {"responseformat": "editor", "responsefieldlines": "15"},
}


class BankEntry(Record):
    """A question as Moodle stores it. Names are plain text, and the rest is HTML. The first answer is the right one."""

    category: tuple[str, ...]
    name: str
    form: str
    grade: int
    text: str
    solution: str
    answers: Sequence[tuple[str | Accepted, str]]


def _name(text: str) -> str:
    """Moodle strips a name of all that looks like a tag, and then shows it as HTML."""
    text = _NOT_XML.sub("", " ".join(unicodedata.normalize("NFC", text).split()))
    escaped = re.sub(r"&(?=#?\w+;)", "&amp;", text).replace("<", "&lt;").replace(">", "&gt;")
    return escaped if len(escaped) <= LONGEST_NAME else re.sub(r"&\w*$", "", escaped[:LONGEST_NAME]) + "…"


def _path(category: Sequence[str]) -> str:
    """A slash in a name is doubled, and a space keeps it from the slash between two names."""
    names = (re.sub("/$", "/ ", re.sub("^/", " /", _name(name).replace("/", "//"))) for name in category)
    return "/".join(("$course$", "top", *filter(None, names)))


def _text(parent: xml.Element, tag: str, text: str, **attributes: str) -> xml.Element:
    element = xml.SubElement(parent, tag, attributes)
    if attributes.get("format") == "html":
        text = _MARKS.sub(lambda mark: f"&#{ord(mark[0])};", text)
    xml.SubElement(element, "text").text = _NOT_XML.sub("", text)
    return element


def _question(quiz: xml.Element, entry: BankEntry) -> None:
    question = xml.SubElement(quiz, "question", type=entry.form)
    _text(question, "name", _name(entry.name))
    _text(question, "questiontext", entry.text, format="html")
    for tag in ("generalfeedback", *["graderinfo"] * (entry.form == "essay")):
        _text(question, tag, entry.solution, format="html")
    for tag, value in {"defaultgrade": str(entry.grade), **_SETTINGS[entry.form]}.items():
        xml.SubElement(question, tag).text = value
    for place, (given, feedback) in enumerate(entry.answers):
        fraction = "0" if place else "100"
        if isinstance(given, Accepted):
            answer = _text(question, "answer", f"{given.centre:f}", fraction=fraction)
            xml.SubElement(answer, "tolerance").text = f"{given.tolerance:f}"
        else:
            answer = _text(question, "answer", given, fraction=fraction, format="html")
        _text(answer, "feedback", feedback, format="html")


def bank(entries: Iterable[BankEntry]) -> bytes:
    quiz, category = xml.Element("quiz"), None
    for entry in entries:
        if entry.category != category:
            _text(xml.SubElement(quiz, "question", type="category"), "category", _path(category := entry.category))
        _question(quiz, entry)
    xml.indent(quiz)
    written: bytes = xml.tostring(quiz, encoding="UTF-8", xml_declaration=True)
    return written + b"\n"
