"""Hard time limits: the work runs in another process, which can be killed.

A cooperative limit cannot stop one long call into SymPy or FLINT, or the user's own code. The workers are plain
subprocesses, so they need neither fork nor a main guard, and can be started from threads and from daemonic processes.
"""

from symcal.runtime.workers.channel import allow
from symcal.runtime.workers.pool import Stopped, WorkerPool, run

__all__ = ["WorkerPool", "Stopped", "allow", "run"]
