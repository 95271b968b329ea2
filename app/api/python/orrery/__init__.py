"""Orrery's simulations from Python: the same keys, results, notes and errors as on the command line.

>>> import orrery
>>> result = orrery.run(model="matrix-profile", setup={"series": [0, 1, 3, 0, 1, 3, 0, 2], "window": 3})
>>> int(result["index"][0])
3
"""

from ._dlpack import DeviceArray
from ._errors import BackendError, OrreryWarning, ProjectError, RunError
from ._library import version as _version
from ._process import benchmark, devices, free_pool, memory, models, set_defaults
from ._result import Result, load
from ._run import Progress, run
from ._stepper import Stepper, start

__version__ = _version()

__all__ = [
    "BackendError",
    "DeviceArray",
    "OrreryWarning",
    "Progress",
    "ProjectError",
    "Result",
    "RunError",
    "Stepper",
    "benchmark",
    "devices",
    "free_pool",
    "load",
    "memory",
    "models",
    "run",
    "set_defaults",
    "start",
]
