"""Every verdict is held against the loss as it was read, before it is returned.

Only a certain conflict counts. A comparison of balls is False when it cannot be told, so each test here states the
conflict itself, and is never the negation of what should hold.
"""

from symcal.report.self_check.conflict import Conflict
from symcal.report.self_check.verdicts import SelfCheck

__all__ = ["Conflict", "SelfCheck"]
