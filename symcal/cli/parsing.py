"""Commands whose arguments may begin with a minus, and the options that several of them share."""

import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from symcal.batch.request import TOTAL_SECONDS

Function = TypeVar("Function", bound=Callable[..., Any])

_LONG_OPTION = re.compile(r"--[A-Za-z][\w-]*(=.*)?", re.DOTALL)
_SHORT_OPTION = re.compile(r"-([A-Za-z?])\1*")
# After -o or -j: a number or the name of a file, rather than the rest of a formula such as -onehot(y)*log(p).
_ATTACHED_VALUE = re.compile(r"[^(\[*^]+|.*\.[A-Za-z]{2,4}")
# Where a command lacks its loss, these are one. -t always is.
_NEGATED_VARIABLES = ("-q", "-p", "-s", "-z", "-m", "-x", "-u", "-f")


class Command(click.Command):
    """Takes `-log(q)` for a formula, where click would see the options -l, -o and -g."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        declared = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        values = {
            name: 0 if each.is_flag else each.nargs for each in declared for name in each.opts + each.secondary_opts
        }
        options: list[str] = []
        operands: list[str] = []
        doubtful: list[str] = []
        while args:
            word, *args = args
            if word == "--":
                operands, args = operands + args, []
            elif word in values or _LONG_OPTION.fullmatch(word):
                name, joined, _ = word.partition("=")
                count = max(values.get(name, 0) - len(joined), 0)
                if len(args) < count or any(each.startswith("--") and each in values for each in args[:count]):
                    raise click.UsageError(f"{name} needs {'a value' if count == 1 else f'{values[name]} values'}", ctx)
                options, args = [*options, word, *args[:count]], args[count:]
            elif f"-{word}" in values:
                raise click.UsageError(f"No such option {word}. Did you mean -{word}?", ctx)
            elif values.get(word[:2]) == 1 and _ATTACHED_VALUE.fullmatch(word[2:]):
                options += [word[:2], word[2:].removeprefix("=")]
            else:
                operands.append(word)
                doubtful += [word] if _SHORT_OPTION.fullmatch(word) and word != "-t" else []
        expected = [each.nargs for each in self.params if isinstance(each, click.Argument)]
        for word in doubtful:
            if word not in _NEGATED_VARIABLES or len(operands) != sum(expected):
                raise click.UsageError(f'No such option {word}. If it is a loss, write "({word})".', ctx)
        # The value of an unknown option looks like an operand, and click will name that option.
        are_known = all(word.partition("=")[0] in values for word in options if _LONG_OPTION.fullmatch(word))
        if are_known and expected and -1 not in expected and len(operands) > sum(expected):
            extra = f"unexpected argument {operands[sum(expected)]!r}"
            advice = 'Put a formula in quotes, as in "max(0, 1 - t)"'
            if "--also" in values:
                advice = "Put text with spaces in quotes, and write a list without them, as in --also slides,quiz"
            raise click.UsageError(f"{extra}. {advice}.", ctx)
        return super().parse_args(ctx, [*options, "--", *operands])


def _together(*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _classes(context: click.Context, option: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text.upper() == "K":
        return text and "K"
    if not re.fullmatch(r"[0-9]{1,100}", text) or int(text) < 2:
        raise click.BadParameter(f"expected a whole number from 2 up, or the letter K for all of them, not {text!r}")
    return int(text)


def _seconds(context: click.Context, option: click.Parameter, text: str) -> float | None:
    try:
        seconds = float(text.removesuffix("s"))
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise click.BadParameter(f"expected a positive number of seconds, or inf, not {text!r}")
    return None if math.isinf(seconds) else seconds


def timeout_option(scope: str, default: float = TOTAL_SECONDS) -> Callable[[Function], Function]:
    text = f"The time limit {scope}, or inf. [default: {default:g}]"
    return click.option("--timeout", metavar="SECONDS", default=f"{default:g}", callback=_seconds, help=text)


neg_option = click.option(
    "--neg", metavar="LOSS", help="The loss for the negative label, if it is not the mirror image."
)
gradient_option = click.option("--gradient", is_flag=True, help="The formulas are the derivatives of the loss.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
require_option = click.option(
    "--require",
    multiple=True,
    metavar="CLAIM,...",
    help="Exit with 1 if one of these is refuted, 3 if it is undecided.",
)

reading_options = _together(
    click.option("--param", multiple=True, metavar="SETTING", help='A value or a range: gamma=2, "gamma>=0".'),
    click.option("--prediction", type=click.Choice(["score", "probability"]), help="What the variable is."),
    click.option("--scores", nargs=2, metavar="LOW HIGH", help="The range of the scores; an end may be -inf or inf."),
    click.option("--classes", metavar="N|K", callback=_classes, help="How many classes, or K for all. [default: 3]"),
    click.option("--sum-to-zero", is_flag=True, help="The scores of a multiclass loss add up to 0."),
    click.option("--reward", is_flag=True, help="Larger is better."),
    click.option("--labels", nargs=2, metavar="NEG POS", help="The coding of the label: 0 1, or -1 1."),
    click.option("--label", metavar="NAME", help="The argument of a function that takes the label."),
    click.option("--macros", metavar="FILE", help="LaTeX with the \\newcommands that the formula uses."),
)

target_options = _together(
    click.option("--target", metavar="COSTS", help='Such as "cost(1/4)", "top(2)", "abstain(d)", defer, or a matrix.'),
    click.option("--decode", metavar="RULE", help='Such as "threshold(1)", "confidence(3/4)", plug-in, or a list.'),
    click.option("--noise", metavar="RATE", help="The share of wrong labels, or a matrix with a row for each label."),
    click.option("--assume", metavar="CONDITION", help='On the true probabilities, such as "max(eta) > 1/2".'),
    click.option("--outputs", metavar="N", help="The length of a prediction, for a list in --decode. [default: K]"),
)

one_versus_rest_options = _together(
    click.option("--probabilities", nargs=2, metavar="LOW HIGH", help="The interval of the one-versus-rest theorem."),
    click.option("--eta", metavar="P,P,...", help="Work an example at these class probabilities."),
    click.option("--ties", metavar="RULE", help="first, last, or an order of the classes such as 2,1,3."),
)

notation_option = click.option(
    "--notation", multiple=True, metavar="NAME=LATEX|FILE", help="Rename a symbol, as in eta=p."
)
document_options = _together(
    click.option("--title", help="The title."),
    click.option("--author", help="The author."),
    click.option("--date", help="The date, as it is to be printed."),
    click.option("--paper", type=click.Choice(["a4", "letter"], case_sensitive=False), help="[default: a4]"),
    notation_option,
    click.option("--templates", metavar="DIR", help="Templates that replace the built-in ones."),
    click.option("--engine", type=click.Choice(["typst", "pdflatex"]), help="What makes the PDF. [default: typst]"),
)

fragment_options = _together(
    click.option("--fragment", is_flag=True, help="Write LaTeX to \\input, with no preamble."),
    click.option("--label-prefix", metavar="TEXT", help="The start of a fragment's labels. [default: its name]"),
)
bibtex_option = click.option(
    "--bibtex", metavar="FILE", help="Cite with \\cite, and add the entries to this .bib file."
)

_DOCUMENT = ("title", "author", "date", "paper", "notation", "templates", "engine", "fragment", "label_prefix")


def take_document_options(options: dict[str, Any], *more: str) -> dict[str, Any]:
    """Removes them from `options`, and returns those that were given."""
    taken = {name: options.pop(name, None) for name in (*_DOCUMENT, *more)}
    return {name: value for name, value in taken.items() if value not in (None, False, ())}


def claim_names(options: tuple[str, ...]) -> tuple[str, ...]:
    """From each `--require a,b`. Hyphens and the words of the report are understood too."""
    words = [word.strip().lower() for option in options for word in option.split(",") if word.strip()]
    if options and not words:
        raise click.UsageError("--require needs the name of a claim, such as calibrated")
    names = (re.sub(r"[- ]+", "_", word).removeprefix("classification_") for word in words)
    return tuple(dict.fromkeys(name.replace("one_versus_rest", "ovr") for name in names))
