"""Small files that were once misread, against the values that their authors meant."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

Command = Callable[..., Any]


@pytest.fixture
def faults(shared: Path) -> Path:
    return shared / "data/faults"


@pytest.fixture
def derived(faults: Path, tmp_path: Path) -> Path:
    """Sound equilibria and profiles, each with one edit."""
    subprocess.run([sys.executable, faults / "derive.py", tmp_path / "derived"], check=True)
    return tmp_path / "derived"


@pytest.mark.parametrize(
    ("name", "energy"),
    [
        ("long_arrow", 1.81),
        ("letter_case", 1.81),
        ("square_centimetres", 8.5),
        ("scaling", 4.3),
        ("blemish_in_other_gas", 8.5),
    ],
)
def test_a_swarm_has_the_mean_energy_that_was_meant(run: Command, faults: Path, name: str, energy: float) -> None:
    swarm = run(faults / "swarm.toml", f"gas.electron_cross_sections={name}.txt")["swarm"]
    # The case's tolerance is 2%, and the values have two figures. Each misreading is off by a factor of two or more.
    assert swarm["mean_energy_ev"]["mean"] == pytest.approx(energy, rel=0.05)


def test_three_body_attachment_needs_no_mark(run: Command, faults: Path) -> None:
    swarm = run(faults / "swarm.toml")["swarm"]
    assert swarm["attachment_rate_coefficient"]["mean"] == pytest.approx(1.4e-16, rel=0.05, abs=0)


def test_a_blemish_refuses_its_own_gas(gyrant: Command, faults: Path) -> None:
    keys = ["--set", "gas.electron_cross_sections=blemish_in_other_gas.txt", "--set", "gas.name=Zw"]
    assert "blemish_in_other_gas.txt:17" in gyrant("check", faults / "swarm.toml", *keys, status=2)
    (warning,) = gyrant("inspect", faults / "blemish_in_other_gas.txt")["warnings"]
    assert "Zw" in warning


@pytest.mark.parametrize("name", ["param_threshold", "vibrational"])
def test_a_threshold_is_that_of_the_param_line(gyrant: Command, faults: Path, name: str) -> None:
    _, process = gyrant("inspect", faults / f"{name}.txt")["processes"]
    assert [process[key] for key in ("kind", "target", "threshold")] == ["excitation", "Xy", 0.29]
    assert gyrant("check", faults / "swarm.toml", "--set", f"gas.electron_cross_sections={name}.txt")["warnings"] == []


def test_an_input_gacode_gives_its_names_and_its_electrons(gyrant: Command, faults: Path, derived: Path) -> None:
    def species(*options: str) -> Any:
        return gyrant("check", faults / "profiles.toml", *options)["case"]["species"]

    bare, heavy = (
        species("--set", f"profiles.file={derived / name}.input.gacode") for name in ("bare_types", "heavy_electrons")
    )
    assert list(bare.items()) == list(species().items())
    assert heavy["electron"]["mass"] == 0.0025


@pytest.mark.parametrize(
    ("name", "sound"),
    [
        ("starred_unit.pfile", "profiles/diiid_132010.pfile"),
        ("nan_derivative.pfile", "profiles/diiid_132010.pfile"),
        ("remark_in_header.geqdsk", "geqdsk/efit_diiid_141397.geqdsk"),
    ],
)
def test_an_unused_blemish_changes_nothing(gyrant: Command, shared: Path, derived: Path, name: str, sound: str) -> None:
    assert gyrant("inspect", derived / name) == gyrant("inspect", shared / "data" / sound)


@pytest.mark.parametrize(
    ("name", "kind", "cause"), [("ringing.geqdsk", "geqdsk", "magnetic shear"), ("wout_unconverged.nc", "vmec", "fsqr")]
)
def test_an_unsound_equilibrium_is_refused(gyrant: Command, derived: Path, name: str, kind: str, cause: str) -> None:
    geometry = f"geometry={{kind='{kind}', file='{derived / name}', flux=0.5}}"
    assert cause in gyrant("inspect", derived / name, status=2)
    for command, example in [("check", "miller"), ("run", "miller"), ("check", "stellarator")]:
        assert cause in gyrant(command, example, "--set", geometry, status=2)
