"""Discharges with real cross sections. GYRANT_LONG=1 adds those that take minutes."""

import json
import os
import subprocess
from collections import Counter

import numpy
import pytest
import xarray
from test_ranks import MPI_BUILD, launch

long = pytest.mark.skipif("GYRANT_LONG" not in os.environ, reason="it takes minutes")
# From data/SOURCES.md.
PROCESSES = {
    "He_Biagi7.1_2012_turner": ({"elastic": 1, "excitation": 2, "ionisation": 1}, 774),
    "Ar_Biagi7.1": ({"elastic": 1, "excitation": 3, "ionisation": 1}, 1006),
    "Heplus_He_Phelps": ({"isotropic": 1, "backscatter": 1}, 228),
    "Arplus_Ar_Phelps": ({"isotropic": 1, "backscatter": 1}, 228),
    "CO2_ISTLisbon": ({"effective": 1, "excitation": 13, "ionisation": 1, "attachment": 1}, 1213),
    "O2_ISTLisbon": ({"effective": 1, "excitation": 11, "ionisation": 1, "attachment": 1}, 3929),
    "He_ISTLisbon": ({"elastic": 1, "excitation": 42, "ionisation": 1}, 1827),
    "N2_SIGLO": ({"elastic": 1, "excitation": 23, "ionisation": 1}, 541),
    "Ar_N2_O2_2011_header": ({"effective": 2, "elastic": 1, "excitation": 37, "ionisation": 3, "attachment": 2}, 1168),
    "N2_TRINITI": ({"effective": 1, "excitation": 21, "ionisation": 1, "rotational": 1}, 568),
    "excerpt_N2_no_threshold_line": ({"excitation": 2}, 1288),
}


def table(shared, name):
    return numpy.genfromtxt(shared / "reference/discharge/turner" / name, delimiter=",")


def chi_squared(run, shared, seed):
    rows = table(shared, "case1_reference.csv")
    density = run(shared / "cases/turner-1.toml", f"seed={seed}")["profiles"]["density"]["ion"]
    return (((density - rows[:, 4]) / rows[:, 6]) ** 2).sum()


@pytest.mark.parametrize("name", PROCESSES)
def test_every_file_has_its_processes(gyrant, shared, name):
    processes = gyrant("inspect", shared / f"data/lxcat/{name}.txt")["processes"]
    assert (Counter(own["kind"] for own in processes), sum(own["points"] for own in processes)) == PROCESSES[name]


def test_turners_first_case_is_within_the_99_percent_range(run, shared):
    assert chi_squared(run, shared, 0) < 405


@long
def test_four_of_five_seeds_are_within_the_95_percent_range(run, shared):
    found = [chi_squared(run, shared, seed) for seed in range(1, 6)]
    print(found)
    assert sum(55 <= value <= 303 for value in found) >= 4


@long
def test_turners_second_case_has_the_published_profiles(run, shared):
    keys = ["gas.density=3.21e21", "electrodes.voltage_amplitude=200", "time.steps=4096000"]
    keys += [f"species.{name}.density=5.12e14" for name in ("electron", "ion")]
    keys += [f"discharge.{key}" for key in ("cells=256", "particles_per_cell=256", "steps_per_cycle=800")]
    first, second = (run(shared / "cases/turner-1.toml", *own)["profiles"] for own in ([], keys))

    def beside(name, case, profile):
        rows = table(shared, f"cases1-4_{name}_digitised.csv")[:, 2 * case - 2 : 2 * case]
        x, digitised = rows[numpy.isfinite(rows[:, 0])].T
        return digitised, numpy.interp(x, numpy.linspace(0, 1, len(profile)), profile)

    def error(expected, found):
        return numpy.sqrt(((found - expected) ** 2).mean() / (expected**2).mean())

    # A node counts only about 70 ionisations, and the digitised points are five nodes apart.
    sources = [numpy.convolve(own["ionisation"], numpy.ones(5) / 5, "same") / 1e20 for own in (first, second)]
    # The digitised ionisation has a wrong axis: in both cases it makes only 82% of the published ion current.
    # The first case, which passes the chi-squared test, gives the axis for the second.
    axis = numpy.polyfit(*beside("ionisation", 1, sources[0]), 1)
    digitised, found = beside("ionisation", 2, sources[1])
    errors = [
        error(numpy.polyval(axis, digitised), found),
        error(*beside("electron_power", 2, numpy.array(second["power"]["electron"]) / 1e3)),
    ]
    print(errors)
    assert max(errors) < 0.07
    current = 0.5 * 1.602e-19 * numpy.trapezoid(second["ionisation"], second["x"])
    assert current == pytest.approx(0.215, rel=0.03)


@long
def test_argon_with_oxygen_balances_its_negative_ions(run, shared):
    oxygen = f"{{name='O2', fraction=0.1, electron_cross_sections='{shared}/data/lxcat/O2_ISTLisbon.txt'}}"
    detachment = "reactions=[{kind='detachment', reactants=['O-', 'O2'], rate_coefficient=1e-16}]"
    gas = f"gas={{pressure=10, components=[{{name='Ar', fraction=0.9}}, {oxygen}]}}"
    summary = run("capacitive-argon", gas, detachment, "discharge.particles_per_cell=100")
    ions = summary["discharge"]["species"]["O-"]
    print(ions, summary["discharge"]["process_rates"])
    assert summary["averaging"]["saturated"]
    assert ions["number"]["mean"] > 0.01 * summary["discharge"]["species"]["electron"]["number"]["mean"]
    assert abs(ions["imbalance"]) < 0.03


@pytest.mark.ranks
def test_the_balancer_evens_out_four_ranks_and_loses_no_particle(tmp_path):
    # With no walls and no gas, nothing else can change the number of particles or the field.
    keys = ["time.steps=300", "discharge.balance.initial_imbalance=1.5"]
    even, uneven = (
        json.loads(launch(4, "two-stream", tmp_path / flag, [*keys, f"discharge.balance.enabled={flag}"]).stdout)
        for flag in ("true", "false")
    )
    balance = even["discharge"]["load_balance"]
    assert balance["first_imbalance"] == pytest.approx(1.5)
    assert balance["last_imbalance"] < 0.05
    assert uneven["discharge"]["load_balance"]["last_imbalance"] == pytest.approx(1.5)
    assert [own["particles"] for own in even["discharge"]["species"].values()] == [8192, 8192]
    assert even["field_energy"] == pytest.approx(uneven["field_energy"], rel=1e-3)


@pytest.mark.ranks
def test_a_discharge_resumes_on_other_ranks_and_a_swarm_does_not_depend_on_them(tmp_path, run):
    keys = ["discharge.particles_per_cell=128", "discharge.averaged_cycles=10"]
    alone = run("capacitive-helium", *keys, "time.steps=8000")["discharge"]
    launch(3, "capacitive-helium", tmp_path / "parts", [*keys, "time.steps=6001"])
    parts = json.loads(
        launch(2, "capacitive-helium", tmp_path / "parts", [*keys, "time.steps=8000"], "--resume").stdout
    )
    # The random numbers differ, and there are ten thousand of each species.
    for name, own in alone["species"].items():
        assert parts["discharge"]["species"][name]["number"]["mean"] == pytest.approx(own["number"]["mean"], rel=0.04)
    shared = json.loads(launch(3, "swarm", tmp_path / "swarm", ["time.steps=10"]).stdout)
    assert shared["swarm"] == run("swarm", "time.steps=10")["swarm"]


def test_a_scan_keeps_each_points_distributions(gyrant, tmp_path):
    options = ["--set", "time.steps=4000", "--vary", "electrodes.voltage_amplitude=200,450", "--out", "scan"]
    gyrant("scan", "capacitive-helium", *options)
    scan = xarray.load_dataset(tmp_path / "scan/results.nc")
    energy, share = scan["ion_at_driven_energy"], scan["ion_at_driven_distribution"]
    means = (energy * share).sum("ion_at_driven_bin") / share.sum("ion_at_driven_bin")
    assert means.values == pytest.approx(scan["ion_at_driven_mean_energy"].values, rel=0.02)
    assert scan["electron_distribution"].shape == (2, 160)


def test_a_program_adds_a_process_and_a_diagnostic(tmp_path):
    reply = subprocess.run([MPI_BUILD / "examples/own_process", tmp_path / "run"], check=True, stdout=subprocess.PIPE)
    discharge = json.loads(reply.stdout)["discharge"]
    # About 4000 ions are counted out.
    expected = discharge["species"]["ion"]["number"]["mean"] / 1e-5
    assert discharge["process_rates"]["side loss"] == pytest.approx(expected, rel=0.05)
    centre = xarray.load_dataset(tmp_path / "run/results.nc")["centre_position"]
    assert centre.size == 201
    assert centre.mean() == pytest.approx(0.067 / 2, rel=0.02)
