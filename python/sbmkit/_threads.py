"""How many threads a computation takes by default."""

import math
import os
import sys
from functools import cache

from sbmkit import _core
from sbmkit._platform import starting_environment

_VARIABLE = "OMP_NUM_THREADS"
_processor_quota = cache(_core.graphs.processor_quota)


def default_threads() -> int:
    """One for each processor that affinity, CPU quotas and OMP_NUM_THREADS allow."""
    limits = [os.process_cpu_count() or 1, _processor_quota()]
    setting = _setting_before_dask if _may_be_set_by_dask() else os.environ.get(_VARIABLE, "")
    # OpenMP takes a list, of which the first is for the outermost loop.
    asked = setting.partition(",")[0].strip()
    if asked.isdecimal() and int(asked):
        limits.append(int(asked))
    return math.ceil(min(limits))


def _may_be_set_by_dask() -> bool:
    """Whether this process has started Dask workers, so that a limit of 1 may be meant for them.

    Dask sets the variable and PYTHONHASHSEED for its workers to inherit, and never unsets them.
    """
    if "distributed" not in sys.modules or "PYTHONHASHSEED" not in os.environ:
        return False
    import multiprocessing

    is_a_worker = multiprocessing.parent_process() is not None
    return os.environ.get(_VARIABLE) == "1" and not is_a_worker


_environment = starting_environment() if _may_be_set_by_dask() else os.environ
_setting_before_dask = _environment.get(_VARIABLE, "")
