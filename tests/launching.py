"""Runs on MPI ranks, and compares their results."""

import contextlib
import os
import subprocess

import xarray
from conftest import ROOT

# Open MPI would load PoCL to list its devices. That is slow, and takes over the launcher's signals.
os.environ["HWLOC_COMPONENTS"] = "-opencl"

# Naming the transports spares each launch a search for others.
os.environ.update(OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader")

MPI_BUILD = ROOT / "target" / "debug"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]


def overrides(keys):
    return [word for key in keys for word in ("--set", key)]


def command(ranks, case, out, keys, *options):
    return [
        *MPIRUN,
        "-n",
        str(ranks),
        MPI_BUILD / "gyrant",
        "run",
        case,
        "--json",
        "--out",
        out,
        *overrides(keys),
        *options,
    ]


def launch(*arguments, status=0):
    reply = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", timeout=600, check=False)
    assert reply.returncode == status, reply.stderr
    return reply


@contextlib.contextmanager
def started(*arguments):
    """A job that is ended on leaving, so that a failed test does not wait for it."""
    with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE) as job:
        try:
            yield job
        finally:
            job.terminate()


def assert_same(first, second, tolerance=1e-10):
    """Every array agrees to this part of its largest value, unless it is zero but for rounding."""
    first, second = (xarray.load_dataset(folder / "results.nc") for folder in (first, second))
    assert set(first.variables) == set(second.variables)
    for name, expected in first.variables.items():
        if expected.dtype.kind == "f":
            assert expected.shape == second[name].shape, name
            assert (expected.isnull() == second[name].variable.isnull()).all(), name
            expected, found = expected.fillna(0), second[name].variable.fillna(0)
            # That error is what is left when far larger energies cancel.
            scale = abs(first["kinetic_energy"] if name == "energy_error" else expected).max()
            assert abs(expected - found).max() <= tolerance * scale + 1e-15, name
