"""How many signs a binary loss's own sections rest on, and how many of them come with no argument."""

from math import inf

from symcal.documents.derivations.binary import arguments, sections
from symcal.documents.narration.binary.factors import length


def _facts(part, name):
    return dict(part.items).get(name, ())


def signs_of(report):
    """The number only asserted, and the number in all: of slopes, of curvatures, and of differences of two risks."""
    found = sections(report)
    found |= arguments(report, found)
    proofs = [
        *_facts(found["proofs"]["convex"], "bends"),
        *_facts(found["proofs"]["ovr_consistent"], "slopes"),
        *_facts(found["slope_signs"], "proofs"),
        *(curve["slope"] for curve in _facts(found["minima"], "curves") if not curve["is_image"]),
        *(found["argument"]["order"]["signs"] if found["argument"].rule == "reflection" else ()),
    ]
    contests = _facts(found["optimum"], "told_contests")
    if found["argument"].rule == "reflection":
        contests = [contest for contest in contests if not contest["is_below"]]
    asserted = sum(length(proof) == inf for proof in proofs)
    asserted += sum(not contest["is_linear"] and contest["excess"] is None for contest in contests)
    return asserted, len(proofs) + len(contests)
