"""What a worker sends to the screen. It is apart from the printing, so that a worker need not load click."""

from symcal.runtime.record import Record


class Row(Record):
    """One entry of a report. `tone` colours the `answer`. A `dispensable` text is shown only if it fits the line."""

    label: str
    answer: str = ""
    text: str = ""
    tone: str = ""
    dispensable: bool = False
