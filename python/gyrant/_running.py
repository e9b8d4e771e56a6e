"""Runs, scans and predictions. Each releases the interpreter's lock, and stops within seconds of Ctrl-C."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._cases import Case, Device, Geometry, Keys, Path, dotted, encoded, given, options
from ._results import Results, Scan, warn


def run(
    case: Case,
    overrides: Keys | None = None,
    *,
    geometry: Geometry | None = None,
    out: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    device: Device = "cpu",
    progress: bool = False,
) -> Results:
    """Runs a case: a file, an example's name, or a file's tables as a dict.

    `overrides` are dotted keys or nested mappings, and change only the keys that they name. `geometry` is a flux tube's
    arrays, as `field_line` gives them. No file is written unless `out` names a folder. Bad input raises `CaseError`,
    and a failure `RunError`.
    """
    if resume and overwrite or out is None and (resume or overwrite):
        raise _native.CaseError("`resume` and `overwrite` each need `out`, and exclude each other")
    folder = None if out is None else (os.fspath(out), resume, overwrite)
    results = Results(_native.run_case(given(case, overrides, geometry), options(threads, device, progress), folder))
    warn(results.summary.get("warnings", []))
    return results


def scan(
    case: Case,
    vary: Mapping[str, Iterable[Any]],
    overrides: Keys | None = None,
    *,
    out: Path | None = None,
    threads: int | None = None,
    device: Device = "cpu",
    progress: bool = False,
) -> Scan:
    """Runs every combination of the values in `vary`, one after another.

    A point that fails gives a warning and NaN. With `out`, each has a folder, and a repeated call skips what is done.
    """
    vary = dotted(vary)
    for key, values in vary.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise _native.CaseError(f"`{key}` needs a list of values")
    lists = encoded({key: list(values) for key, values in vary.items()})
    folder = None if out is None else os.fspath(out)
    results = Scan(_native.scan(given(case, overrides), options(threads, device, progress), lists, folder))
    for index, point in enumerate(results.points):
        reasons = ([point["failure"]] if "failure" in point else []) + point.get("warnings", [])
        warn(f"at point {index}, {reason}" for reason in reasons)
    return results


def predict(
    case: Case,
    overrides: Keys | None = None,
    *,
    out: Path,
    threads: int | None = None,
    device: Device = "cpu",
    progress: bool = False,
) -> Results:
    """Finds the steady profiles that a case's sources sustain. They are an answer only if the `status` is `converged`.

    `out` keeps every run, and a repeated call goes on from them.
    """
    results = Results(_native.predict(given(case, overrides), options(threads, device, progress), os.fspath(out)))
    warn(results.summary["warnings"])
    return results


def resolve(case: Case, overrides: Keys | None = None) -> dict[str, Any]:
    """Validates a case, and returns it with every default filled in."""
    resolved: dict[str, Any] = json.loads(_native.resolve(given(case, overrides)))
    return resolved


def field_line(case: Case, theta: ArrayLike, overrides: Keys | None = None) -> dict[str, NDArray[np.float64]]:
    """A flux-tube case's geometry at these angles, in the form that `geometry` takes."""
    angles = np.array(theta, dtype=np.float64)
    if angles.ndim != 1 or not (abs(angles) < 1e4).all():
        raise _native.CaseError("`theta` must be one list of angles, each smaller than 10000")
    columns = _native.field_line(given(case, overrides), [float(angle) for angle in angles])
    return {"theta": angles} | {name: np.array(values) for name, values in columns}
