"""Two screens of the same losses on one cluster. Closing the first must not cancel the second."""

from dask.distributed import Client, LocalCluster

import symcal

LOSSES = ["hinge", "max(0, -t)", "log(t)", "hinge", "exp(-t)", "(1 - t)^2"]
LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
SMALL = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp://"}

if __name__ == "__main__":
    with LocalCluster(**SMALL, **LOCAL) as cluster, Client(cluster) as client:
        for options in ({}, {"pure": False}):
            first, second = (
                symcal.analyze_many(LOSSES, executor=client.get_executor(**options), workers=1, formulas=False)
                for _ in range(2)
            )
            next(first), next(second)
            first.close()  # as a `break` would
            print(
                *(
                    result["error"][:9] if "error" in result else result["verdicts"]["calibrated"]["holds"]
                    for result in second
                )
            )
