"""Class weights and logit offsets. They make a calibrated loss choose the class with the largest `tilt_k * eta_k`."""

import sympy as sp

from symcal.convex.affine import dot
from symcal.convex.exact_order import by_size, compare
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Optimum, Problem, exactly, shown, witness
from symcal.multiclass.procedures.small_fractions import probabilities
from symcal.proof.steps import Step, step
from symcal.reals import rational_between
from symcal.symbolic.symbols import HALF


def tilted(tilt: Vector, eta: Vector) -> Vector:
    total = dot(tilt, eta)
    return tuple(factor * entry / total for factor, entry in zip(tilt, eta, strict=True))


def _misled(tilt: Vector) -> tuple[Vector, int]:
    """Probabilities whose tilted version has one largest entry, at a class that is not the likeliest."""
    for eta in probabilities(len(tilt), symmetric=False)[:24]:
        products = [factor * entry for factor, entry in zip(tilt, eta, strict=True)]
        *_, second, first = sorted(range(len(eta)), key=lambda place: by_size(products[place]))
        if compare(products[first], products[second]) > 0 and eta[first] < max(eta):
            return eta, first
    light, heavy = (tilt.index(extreme(tilt, key=by_size)) for extreme in (min, max))
    share = rational_between(HALF, tilt[heavy] / (tilt[light] + tilt[heavy]))
    return tuple({light: share, heavy: 1 - share}.get(place, sp.S.Zero) for place in range(len(tilt))), heavy


def tilt_test(problem: Problem, tilt: Vector, steps: tuple[Step, ...]) -> Verdict:
    """The verdict on a loss that is calibrated for the tilted probabilities."""
    if not any(compare(factor, tilt[0]) for factor in tilt):
        reason = "it is a calibrated loss with class weights and offsets that cancel"
        return Verdict(True, reason, steps=(*steps, step("level_tilt")))
    reason = f"it chooses the class with the largest c[k]*eta[k], where c = {shown(tilt)}"
    if not problem.concrete:
        return Verdict(False, reason, steps=(*steps, step("tilt", tilt=tilt, eta=None, wrong=None, products=None)))
    eta, wrong = _misled(tilt)
    products = tuple(factor * entry for factor, entry in zip(tilt, eta, strict=True))
    proof = step("tilt", tilt=tilt, eta=eta, wrong=wrong + 1, products=products)
    return Verdict(False, f"{reason}: class {wrong + 1} at eta = {shown(eta)}", witness(eta, wrong), (*steps, proof))


def logit_test(problem: Problem) -> Verdict | None:
    loss = problem.logits
    if loss is None:
        return None
    tilt = tuple(weight / mass for weight, mass in zip(loss.weights, loss.masses, strict=True))
    offsets = tuple(sp.expand_log(sp.log(mass)) for mass in loss.masses)
    form = step("logit_form", scale=loss.scale, weights=loss.weights, offsets=offsets)
    return tilt_test(problem, tilt, (form,))


def logit_optimum(problem: Problem, eta: Vector) -> Optimum | None:
    loss = problem.logits
    if loss is None:
        return None
    target = tilted(loss.weights, eta)
    entropy = -sp.Add(*(entry * sp.log(entry) for entry in target if entry != 0))
    scores = tuple(
        -sp.oo if entry == 0 else sp.log(entry / mass) / loss.scale
        for entry, mass in zip(target, loss.masses, strict=True)
    )
    return exactly(dot(loss.weights, eta) * entropy + dot(loss.constants, eta), problem.placed(scores))
