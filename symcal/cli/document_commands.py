"""The commands that write documents."""

from typing import Any

import click

from symcal.cli import parsing
from symcal.cli.loss_argument import files_of, request_of, source_of
from symcal.cli.terminal import say, tell
from symcal.errors import InputError
from symcal.runtime import workers
from symcal.runtime.files import protect_inputs, write_files


@click.command(cls=parsing.Command, short_help="Write the derivation as PDF, LaTeX, HTML or Markdown.")
@click.argument("loss")
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .pdf, .tex, .html or .md.")
@click.option("--only", multiple=True, metavar="NAME,...", help="Just these findings, such as calibrated,psi.")
@click.option("--self-contained", is_flag=True, help="Also prove the general theorems, which are otherwise cited.")
@parsing.neg_option
@parsing.reading_options
@parsing.gradient_option
@parsing.target_options
@parsing.one_versus_rest_options
@parsing.document_options
@parsing.fragment_options
@parsing.bibtex_option
@parsing.timeout_option("for the verdicts")
def derive(loss: str, output: str, **options: Any) -> None:
    """Write the results about LOSS, and their proofs step by step."""
    document = parsing.take_document_options(options, "eta", "ties", "only", "self_contained", "bibtex")
    request = request_of(loss, options)
    protect_inputs(filter(None, [output, document.get("bibtex")]), files_of(request))
    _write("derive", request, output, document)


@click.command(cls=parsing.Command, short_help="Write figures as PDF, SVG or PNG, or as an interactive page.")
@click.argument("loss")
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .pdf, .svg, .png or .html.")
@click.option("--only", multiple=True, metavar="NAME,...", help="Just these figures, in this order.")
@parsing.neg_option
@parsing.reading_options
@parsing.gradient_option
@parsing.target_options
@click.option("--title", help="The heading of the page.")
@parsing.notation_option
@parsing.timeout_option("for the figures")
def plot(loss: str, output: str, **options: Any) -> None:
    """Draw LOSS. On the .html page, the class probabilities can be moved.

    A binary loss has the figures loss, risk, minimizer, bayes_risk and psi. A multiclass loss has psi, and for three
    classes simplex.
    """
    figures = parsing.take_document_options(options, "only")
    request = request_of(loss, options)
    protect_inputs([output], files_of(request))
    _write("plot", request, output, figures)


@click.command(cls=parsing.Command, short_help="Write a table that compares losses.")
@click.argument("losses", nargs=-1, metavar="[LOSS]...")
@click.option("-o", "--output", metavar="FILE", help="Ends in .pdf, .tex, .html, .md or .csv. [default: print it]")
@click.option("--columns", multiple=True, metavar="NAME,...", help="The columns; --columns help lists them.")
@parsing.neg_option
@parsing.reading_options
@parsing.gradient_option
@parsing.target_options
@parsing.document_options
@parsing.fragment_options
@parsing.bibtex_option
@parsing.timeout_option("for each loss")
def table(losses: tuple[str, ...], output: str | None, columns: tuple[str, ...], **options: Any) -> None:
    """Compare losses, or with no LOSS the binary ones of the catalog. Every cell is derived."""
    document = parsing.take_document_options(options, "bibtex")
    if document and output is None:
        raise click.UsageError(f"--{next(iter(document)).replace('_', '-')} applies to a document; add -o FILE")
    if [*losses, options["neg"], options["macros"]].count("-") > 1:
        raise InputError("only one input can come from standard input")
    request, sources = request_of(None, options), [source_of(loss) for loss in losses]
    protect_inputs(filter(None, [output, document.get("bibtex")]), files_of(request, *sources))
    _write("table", request, sources, ",".join(columns) or None, output, document)


@click.command(cls=parsing.Command, short_help="Write a handout with exercises, and slides, a quiz or a web page.")
@click.argument("plan", metavar="NAME_OR_FILE")
@click.option("-o", "--output", metavar="DIR", help="The folder to write to.")
@click.option("--print", "as_text", is_flag=True, help="Print the file of a built-in handout, to start your own from.")
@click.option("--variant", type=click.IntRange(0), metavar="N", help="Which numbers the exercises get.")
@click.option("--also", metavar="NAMES", multiple=True, help="More to write: any of slides,quiz,web.")
@parsing.document_options
@parsing.timeout_option("for each section and exercise", 60)
def handout(
    plan: str,
    output: str | None,
    as_text: bool,
    variant: int | None,
    also: tuple[str, ...],
    timeout: float | None,
    **options: Any,
) -> None:
    """Write handout, exercises and solutions, each as .tex and .pdf.

    NAME_OR_FILE is one-versus-rest, surrogate-calibration, costs-and-noise, or a TOML file that describes a handout.
    """
    if as_text == (output is not None):
        raise click.UsageError("give either -o DIR, to write the documents, or --print")
    if as_text:
        _write("handout_text", plan)
    else:
        own = {"variant": variant, "also": ",".join(also)}
        _write("handout", plan, output, timeout, parsing.take_document_options(options) | own)


def _write(job: str, *arguments: Any) -> None:
    try:
        outputs = list(workers.run(f"symcal.cli.document_jobs:{job}", *arguments))
    except workers.Stopped as stop:
        raise workers.Stopped(f"{stop}, so nothing was written") from None
    for kind, content in outputs:
        if kind == "files":
            write_files(content)
            tell("\n".join(f"Wrote {path}" for path in content))
        else:
            (say if kind == "result" else tell)(content)
