"""Cases and overrides, as the native part takes them."""

import json
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from ._native import CaseError

Path: TypeAlias = str | os.PathLike[str]
Keys: TypeAlias = Mapping[str, Any]
Case: TypeAlias = Path | Keys
Geometry: TypeAlias = Mapping[str, ArrayLike]
Device: TypeAlias = Literal["cpu", "cuda", "opencl"]

_MAX_DEPTH = 16


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    # NumPy's arrays and numbers, and xarray's.
    if hasattr(value, "__array__"):
        return value.__array__().tolist()
    raise TypeError(f"it is a {type(value).__name__}")


def encoded(keys: Keys) -> str:
    def entry(key: str, value: Any) -> str:
        try:
            return f"{json.dumps(key)}: {json.dumps(value, default=_plain, allow_nan=False)}"
        except (TypeError, ValueError, RecursionError) as error:
            raise CaseError(f"a case cannot hold the value of `{key}`: {error}") from None

    return "{" + ", ".join(entry(key, value) for key, value in keys.items()) + "}"


def dotted(keys: Keys, table: str = "", depth: int = 0) -> dict[str, Any]:
    """Each value of a nested mapping by its dotted key, so that it changes no other key of its table."""
    if depth > _MAX_DEPTH:
        raise CaseError(f"`{table[:-1]}` is nested too deeply")
    flat: dict[str, Any] = {}
    for key, value in keys.items():
        name = f"{table}{key}"
        flat |= dotted(value, f"{name}.", depth + 1) if isinstance(value, Mapping) else {name: value}
    return flat


def options(threads: float | None, device: str, progress: bool) -> tuple[int | None, str, bool]:
    if threads is not None and not (isinstance(threads, Real) and 1 <= threads <= 4096 and threads == int(threads)):
        raise CaseError("`threads` must be a whole number from 1 to 4096")
    return None if threads is None else int(threads), device, bool(progress)


def overridden(overrides: Keys | None, geometry: Geometry | None) -> str:
    """The geometry comes first, so that an override can add to it."""
    arrays = {} if geometry is None else {"geometry": {"kind": "arrays", "arrays": geometry}}
    return encoded({**arrays, **dotted(overrides or {})})


def given(case: Case, overrides: Keys | None, geometry: Geometry | None = None) -> tuple[str | None, str, str]:
    if isinstance(case, Mapping):
        return None, encoded(case), overridden(overrides, geometry)
    return os.fspath(case), "{}", overridden(overrides, geometry)
