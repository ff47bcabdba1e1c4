"""The one grammar of formulas. It only builds a tree: nothing that a user writes is ever executed."""

from collections.abc import Iterator
from functools import cache

import lark
import lark.lexer

from symcal.reading.syntax.tokens import Source, Token

# A term is a flat row of factors, since what "log p q" or "1/2t" means is decided, or refused, on the whole row.
_GRAMMAR = """
?start: test
?test: either | either IF either ELSE test -> conditional
?either: both (OR both)*
?both: negation (AND negation)*
?negation: comparison | NOT negation
?comparison: sum ((REL | IN) sum)*
?sum: term (SIGN term)*
term: _signed (TIMES _signed | factor)*
_signed: factor | SIGN _signed
factor: _primary suffix*
suffix: POWER exponent | SUB _primary | METHOD group | POSITIVE
exponent: _primary | SIGN exponent
_primary: NUMBER | NAME | CONSTANT | group | call | fraction | cases
call: FUNCTION script* group? | BIG script*
script: POWER _script | SUB _script
_script: NUMBER | NAME | group
fraction: FRAC _primary _primary
group: OPEN _items? CLOSE
_items: item | _items COMMA item?
?item: test | KEY test -> keyword | test OVER test -> over | test FOR either (IF either)? -> generator
cases: BEGIN row (ROW row)* END
row: test COLUMN _items
%declare NUMBER NAME CONSTANT FUNCTION BIG METHOD KEY FRAC OVER OPEN CLOSE BEGIN END ROW COLUMN COMMA
%declare SIGN TIMES POWER SUB POSITIVE REL IN AND OR NOT IF ELSE FOR
"""

Tree = lark.Tree[Token]


class _NoLexer(lark.lexer.Lexer):
    """The scanner has made the tokens, so the parser is spared building a lexer."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *_: object) -> Iterator[lark.Token]:
        return iter(())


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", lexer=_NoLexer, maybe_placeholders=False)


def parse(tokens: list[Token], source: Source) -> Tree:
    parser = _parser().parse_interactive("")
    try:
        for each in tokens:
            parser.feed_token(each)
    except lark.UnexpectedToken:
        raise source.error(f"unexpected {source.between(each.start, each.end) or each}", each.start) from None
    try:
        tree: Tree = parser.feed_token(lark.Token("$END", ""))
    except lark.UnexpectedToken as error:
        if not tokens:
            raise source.error("a formula is missing", None) from None
        missing = "the if has no else" if "ELSE" in error.expected else f"nothing follows the {tokens[-1]}"
        raise source.error(f"the formula ends too early: {missing}", tokens[-1].start) from None
    return tree
