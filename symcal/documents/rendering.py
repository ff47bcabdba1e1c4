"""Templates to LaTeX, in Jinja's sandbox."""

import re
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import sympy as sp
from jinja2.bccache import Bucket
from jinja2.runtime import BlockReference, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment

from symcal.documents.citations import cite, paper_of, with_references
from symcal.documents.figures import Figures, after_proofs
from symcal.documents.latex.line_breaking import LineBreaker
from symcal.documents.latex.notation import Notation
from symcal.documents.latex.reasons import reason_latex
from symcal.documents.latex.structures import Printer
from symcal.documents.latex.tabular import tabular
from symcal.documents.latex.text import Tex, escape
from symcal.documents.narration.multiclass_released import as_released, bare_sign
from symcal.documents.options import TEMPLATES, DocumentOptions
from symcal.documents.passages import Passages
from symcal.documents.plots.drawing import Drawing
from symcal.errors import InputError
from symcal.model.loss import Loss
from symcal.model.references import Reference
from symcal.model.vector_loss import VectorLoss
from symcal.proof.steps import Statement
from symcal.runtime.decoding import decode
from symcal.symbolic import symbols

_BUILT_IN = "built-in:"
# The one template that reads users' copies of the first release's vector/, which is now multiclass/.
_COPIES = "vector/copies.tex"


@dataclass(frozen=True)
class Page:
    """The width of a formula in em, and of a row of plots in pt. Users' templates count only under `folder`."""

    em: float
    pt: float
    folder: str = ""
    plot_height: float = 84


_PORTRAIT, _LANDSCAPE = Page(41.0, 450.0), Page(59.0, 645.0)
# A fragment must fit the narrow page of LaTeX's plain article.
_FRAGMENT = Page(33.0, 340.0)


@dataclass(frozen=True)
class Document:
    """`statements` are all that `tex` shows, for re-checking, `drawings` its pictures, and `inputs` its templates."""

    tex: str
    options: DocumentOptions
    statements: tuple[Statement, ...] = ()
    drawings: tuple[Drawing, ...] = ()
    inputs: tuple[Path, ...] = ()
    cited: tuple[Reference, ...] = ()
    typst_pages: tuple[str, ...] = ("page.typ",)


class TemplateLoader(jinja2.BaseLoader):
    """The user's template of a name, or else the built-in one."""

    def __init__(self, options: DocumentOptions, only_under: str = "") -> None:
        self._folders = [*filter(None, [options.templates]), TEMPLATES]
        self._only_under = only_under
        self.loaded: list[Path] = []

    def text(self, name: str) -> str:
        folders = [TEMPLATES] if name.startswith(_BUILT_IN) or not name.startswith(self._only_under) else self._folders
        parts = jinja2.loaders.split_template_path(name.removeprefix(_BUILT_IN))
        for path in (folder.joinpath(*parts) for folder in folders):
            if path.is_file():
                self.loaded.append(path)
                try:
                    return decode(path.read_bytes(), str(path))
                except OSError as error:
                    raise InputError(f"cannot read {path}: {error.strerror}") from None
        raise jinja2.TemplateNotFound(name)

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        if template.startswith("vector/") and not any((folder / template).is_file() for folder in self._folders):
            return "", template, None
        text, path = self.text(template), self.loaded[-1]
        return text if path.is_relative_to(TEMPLATES) else _inherited_macros(template) + text, str(path), None


def _inherited_macros(name: str) -> str:
    """A copy that is older than a macro of the built-in template gets that macro. Its own come later, and so win."""
    built_in = TEMPLATES.joinpath(*jinja2.loaders.split_template_path(name))
    macros = re.findall(r"<%-? macro (\w+)", built_in.read_text("utf-8")) if built_in.is_file() else []
    return "".join(
        f'<% macro {macro}() %><% import "{_BUILT_IN}{name}" as built_in with context %>'
        f"<< built_in.{macro}(*varargs, **kwargs) >><% endmacro +%>"
        for macro in macros
    )


class _Sandbox(ImmutableSandboxedEnvironment):
    """Templates read data and call only what they are handed: many SymPy methods would run a string as code."""

    offered: Sequence[Any] = ()

    @staticmethod
    def concat(parts: Iterable[str]) -> Tex:
        return Tex("".join(parts))

    def join_path(self, template: str, parent: str) -> str:
        """An older copy that asks for a multiclass proof gets today's, which passes its steps on to the user's."""
        return "multiclass/steps.tex" if template == "vector/steps.tex" and parent != _COPIES else template

    def is_safe_callable(self, obj: Any) -> bool:
        owner = getattr(obj, "__self__", None)
        return (
            isinstance(obj, Macro | LoopContext | BlockReference | jinja2.Undefined)
            or isinstance(owner, str | dict | tuple | list | LoopContext)
            or any(obj is function for function in self.offered)
        )


class _Names:
    """`n.eta` in a template."""

    def __init__(self, notation: Notation) -> None:
        self._notation = notation

    def __getitem__(self, role: str) -> Tex:
        return self._notation[role]


class _Compiled(jinja2.BytecodeCache):
    """The built-in templates, compiled once for all documents."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        return filename if filename and Path(filename).is_relative_to(TEMPLATES) else ""

    def load_bytecode(self, bucket: Bucket) -> None:
        if bucket.key in self._code:
            bucket.bytecode_from_string(self._code[bucket.key])

    def dump_bytecode(self, bucket: Bucket) -> None:
        if bucket.key:
            self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def _environment(loader: TemplateLoader, show: Callable[[Any], Tex]) -> _Sandbox:
    # Asking for the context stops Jinja from printing constants while it compiles, in one document's notation.
    @jinja2.pass_context
    def printed(_: object, thing: Any) -> str:
        return str(thing) if isinstance(thing, jinja2.Undefined) else show(thing)

    return _Sandbox(
        loader=loader,
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=printed,
        optimized=False,
        bytecode_cache=_COMPILED,
    )


def _blamed(error: Exception, folder: Path) -> InputError:
    """An error while the user's templates are in force, with the place if it lies in one of them."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    places = [(name, line) for name, line in places if Path(name).is_relative_to(folder)]
    place = f"{places[-1][0]}, line {places[-1][1]}" if places else f"with the templates in {folder}"
    cause = f"there is no template {error.name}" if isinstance(error, jinja2.TemplateNotFound) else error
    return InputError(f"{place}: {cause}")


def render(
    template: str,
    context: Mapping[str, Any],
    options: DocumentOptions | None = None,
    *,
    losses: Iterable[Loss | VectorLoss] = (),
    landscape: bool = False,
    page: Page | None = None,
) -> Document:
    """Fill a template. `losses` are those that it shows: their parameters keep their names under any notation."""
    options = options or DocumentOptions()
    page = page or (_FRAGMENT if options.fragment else _LANDSCAPE if landscape else _PORTRAIT)
    fill = partial(_filled, template, context, tuple(losses), landscape, page)
    # Renamed symbols may clash in a passage that will not be printed, so the survey uses our own.
    document, passages = fill(replace(options, notation={}), None)
    own = dict.fromkeys(str(path) for path in document.inputs if not path.is_relative_to(TEMPLATES))
    chosen = passages.choose(options.only, own)
    document = document if chosen is None and not options.notation else fill(options, chosen)[0]
    labels = re.findall(r"\\label\{([^}]*)\}", document.tex) if own and options.only else []
    if repeated := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(
            f"with only, the part {repeated!r} would be printed twice, since some of the templates in "
            f"{options.templates} mark no passages; leave only out, or edit fresh copies"
        )
    return document


def _filled(
    template: str,
    context: Mapping[str, Any],
    losses: Sequence[Loss | VectorLoss],
    landscape: bool,
    page: Page,
    options: DocumentOptions,
    chosen: set[str] | None,
) -> tuple[Document, Passages]:
    parameters = [parameter for loss in losses for parameter in loss.parameters]
    notation = Notation(options.notation, (parameter.symbol for parameter in parameters))
    # Two losses may give one name different ranges.
    ranges = {parameter.symbol: parameter.range for parameter in parameters} if len(losses) == 1 else {}
    reads_probabilities = any(isinstance(loss, VectorLoss) and loss.prediction == "probability" for loss in losses)
    prefix = options.label_prefix.rstrip(":") + ":" if options.label_prefix else ""
    layout = LineBreaker(Printer(notation, "p" if reads_probabilities else "s", ranges), page.em, prefix)
    figures, passages = Figures(layout, page.pt, page.plot_height), Passages(layout.printer.recent_roles, chosen)

    def listed(things: Iterable[Any], last: str = "and") -> Tex:
        """a, b and c"""
        *others, final = [escape(thing) if isinstance(thing, str) else f"${layout.inline(thing)}$" for thing in things]
        return Tex(f"{', '.join(others)} {last} {final}" if others else final)

    environment = _environment(loader := TemplateLoader(options, page.folder), layout.show)
    environment.globals.update(
        {name: getattr(layout, name) for name in ("display", "region", "label", "ref", "eqref")},
        passage=passages.passage,
        need=passages.need,
        shows=passages.shows,
        proved_above=passages.proved_above,
        n=_Names(notation),
        sym={name: value for name, value in vars(symbols).items() if isinstance(value, sp.Symbol)},
        table=partial(tabular, layout),
        figure=figures,
        cite=cite,
        paper_of=paper_of,
        as_released=as_released,
        bare_sign=bare_sign,
        options=options,
        landscape=landscape,
    )
    environment.filters.update(
        prose=lambda text: reason_latex(text, layout),
        listed=listed,
        tex=Tex,
        math=lambda thing: Tex(f"${layout.show(thing)}$"),
        join=lambda things, between="": Tex(between.join(map(layout.show, things))),
    )
    environment.offered = [*environment.globals.values(), *filter(_is_function, context.values())]
    try:
        passages.finish(latex := environment.get_template(template).render(context))
        latex, cited = with_references(
            layout.with_definitions(after_proofs(latex)),
            options,
            lambda data: environment.get_template("references.tex").render(data),
        )
    except InputError:
        raise
    except Exception as error:
        if options.templates is None:
            raise
        raise _blamed(error, options.templates) from None
    lines = [line.rstrip() for line in latex.strip().splitlines()]
    kept = [line for line, before in zip(lines, ["", *lines], strict=False) if line or before]
    document = Document(
        "\n".join(kept) + "\n", options, tuple(layout.statements), tuple(figures.drawings), tuple(loader.loaded), cited
    )
    return document, passages


def _is_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, sp.Basic)
