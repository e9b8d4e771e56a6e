"""Kinetic plasma simulation. `gyrant.run("cyclone").dataset.growth_rate` is a first result."""

from ._native import CaseError, RunError
from ._results import Results, ResultWarning, Scan
from ._running import field_line, predict, resolve, run, scan
from ._tracker import Tracked, Tracker

__all__ = [
    "CaseError",
    "ResultWarning",
    "Results",
    "RunError",
    "Scan",
    "Tracked",
    "Tracker",
    "field_line",
    "predict",
    "resolve",
    "run",
    "scan",
]
