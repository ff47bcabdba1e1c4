"""Random multiclass losses, as text in Python syntax, of the forms that symcal has theorems and procedures for."""

import re

from hypothesis import strategies as st

from tests.soundness.strategies import PROBABILITY_SHAPES, Case, filled, replaced, shapes, weights
from tests.soundness.vector_oracle import VectorProblem

# A and B are functions of one number, and {v} is a weight that may be a parameter or depend on K.
_OF_PROBABILITIES = [
    "A<p[y]>",
    "A<p[y]> + {v}*B<p[y]>",
    "A<p[y]> + {v}*sum(B<p[k]> for k in classes)",
    "-log(p[y]) + {v}*B<p[y]>",
    "A<p[y]> + {v}*sum(A<1 - p[k]> for k in classes if k != y)",
    "-log(p[y]) - {v}*sum(p[k]**{p} for k in classes)",
    "A<p[y]> + sum(B<1 - p[k]> for k in classes if k != y)/{v}",
    "(1 + {v}*(y == 2))*A<p[y]>",
    "-log(p[y]) + {v}*(sum(p[k]**2 for k in classes) - 2*p[y])",
    "-{v}*p[y]**2 + 2*sum(p[k]**3 for k in classes)",
    "-log(p[y]) + ({v} - 1)*(2*p[y] - sum(p[k]**2 for k in classes))",
    "-p[y]/sum(p[k]**2 for k in classes)**{v}",
    "-log(p[y]) + ({v} - 2)*p[y]/sqrt(sum(p[k]**2 for k in classes))",
    "sum((k + {v})*(p[k] - (k == y))**2 for k in classes)",
    "-log(p[y]) - {v}*(cos(pi*p[y]) + sum(sin(pi*p[k])/pi - p[k]*cos(pi*p[k]) for k in classes))",
    "-log(p[y]) - sum(log(1 - p[k]) for k in classes if k != y) + {v}*(2*p[y] - sum(p[k]**2 for k in classes))",
    "A<p[y]> + {v}*max(p[k] for k in classes if k != y)",
    "max(A<p[y]>, {v}*B<p[y]>)",
    "min(A<p[y]>, {v})",
    "sum(abs(p[k] - (k == y))**{p} for k in classes) + {v}*p[1]",
]
_CROSS_ENTROPY = "(log(sum(exp(s[k]) for k in classes)) - s[y])"
_OF_SCORES = [
    "sum(A<s[y] - s[k]> + {v}*B<s[y] - s[k]> for k in classes if k != y)",
    "sum(A<{v}*(s[y] - s[k])> for k in classes)",
    "log({v} + sum(abs(A<s[y] - s[k]>) for k in classes if k != y))",
    "A<{v}*(s[y] - max(s[k] for k in classes if k != y))>",
    "A<s[y]> + {v}*sum(A<-s[k]> for k in classes if k != y)",
    "A<s[y]> + {v}*sum(B<-s[k]> for k in classes if k != y)",
    "CE + {v}*sum(A<s[y] - s[k]> for k in classes if k != y)",
    "CE + {v}*sum(A<s[k]> for k in classes)",
    "log(sum(exp(s[k] + {v}*(k != y)) for k in classes)) - s[y]",
    "log(sum(exp(s[k] + {v}*(k == 1)) for k in classes)) - s[y]",
    "(1 + {v}*(y == 1))*CE",
    "CE + {v}*log(sum(exp(s[k]) for k in classes))**2",
    "sum((s[k] - {v}*(k == y))**2*k for k in classes)",
    "max(0, 1 - s[y]) + {v}*max(max(0, {c} + s[k]) for k in classes if k != y)",
    "max(s[k] + {v}*abs(k - y) for k in classes) - s[y]",
    "min({v}, sum(max(0, 1 + s[k] - s[y]) for k in classes if k != y))",
]
_OF_SUM_ZERO = [
    "sum(A<-{v}*s[k]> for k in classes if k != y)",
    "A<{v}*s[y]>",
    "A<s[y]> + {v}*sum(B<-s[k]> for k in classes if k != y)",
    "-{v}*s[y] + sum(A<-s[k]> for k in classes)",
]
# Floats cannot tell a probability of 0 or 1 from one that is near it.
_SMOOTH_AT_THE_EDGE = [shape for shape in PROBABILITY_SHAPES if "==" not in shape]


@st.composite
def cases(draw, free=False):
    """With `free`, the loss has the parameter c, or is for every K, or both."""
    kind = draw(st.sampled_from(["probabilities", "scores", "probabilities", "scores", "softmax", "sum zero"]))
    has_parameter, every = draw(st.sampled_from([(1, 0), (0, 1), (1, 0), (0, 1), (1, 1)])) if free else (0, 0)
    weight = st.just("c") if has_parameter else weights | st.sampled_from(["K", "(1/K)", "(K - 1)"])
    templates = {"scores": _OF_SCORES, "sum zero": _OF_SUM_ZERO}.get(kind, _OF_PROBABILITIES)
    text = draw(filled([each for each in templates if "{v}" in each or not has_parameter], v=weight))
    variable = "q" if templates is _OF_PROBABILITIES else "t"
    parts = {name: draw(filled(_SMOOTH_AT_THE_EDGE) if variable == "q" else shapes("t")) for name in "AB"}
    text = re.sub(r"([AB])<(.*?)>", lambda call: f"({replaced(parts[call[1]], variable, call[2])})", text)
    if kind == "softmax":
        text = re.sub(r"p\[(\w)\]", r"(exp(s[\1])/sum(exp(s[j]) for j in classes))", text)
    classes = "K" if every else draw(st.sampled_from([3, 2, 3, 4]))
    ranges = (("c", draw(st.sampled_from(["c > 0", "0 < c <= 1", "1 <= c <= 8"]))),) if has_parameter else ()
    problem = VectorProblem(text.replace("CE", _CROSS_ENTROPY), classes, kind == "sum zero")
    return Case(problem, ranges, draw(st.integers(1, 22)))
