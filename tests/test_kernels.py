"""Every kernel of a device, compiled by NVRTC, and run by Oclgrind, which finds races and accesses out of bounds."""

import json
import re
import subprocess

from conftest import BINARY, ROOT
from launching import MPI_BUILD, MPIRUN, overrides

TUBE = [
    "species.electron={response='kinetic', charge=-1, mass=0.05, density=1, temperature=1, density_gradient=1}",
    "physics={nonlinear=true, beta=0.02, parallel_magnetic_field=true, flow_shear=300, collision_frequency=0.3}",
    (
        "flux_tube={kx_modes=5, ky_modes=3, ky_min=0.1, kx_min=0.2, parallel_points=4, velocity_points=7, "
        "magnetic_moment_points=3}"
    ),
]
ADIABATIC_TUBE = ["physics.nonlinear=true", TUBE[-1]]
ALIGNED = [
    "physics.rho_star=0.012",
    (
        "global_pic={radial_cells=6, poloidal_cells=24, toroidal_cells=6, wedges=1, markers=601, max_wavenumber=0.15, "
        "integrator='rk2', sort_interval=1, sample_interval=0.01, poisson_tolerance=0.01}"
    ),
]
SPLINES = [
    "physics={nonlinear=true, rho_star=0.004, beta=0.001}",
    "geometry.radial_range=[0, 0.95]",
    (
        "global_pic={radial_cells=5, poloidal_cells=14, toroidal_cells=7, wedges=1, markers=1601, max_wavenumber=0.02, "
        "spline_degree=2, integrator='rk2', sort_interval=1, sample_interval=0.01, ring_points=4}"
    ),
]
TORUS = [
    "physics.rho_star=0.02",
    (
        "semi_lagrangian={radial_points=9, poloidal_points=17, toroidal_points=5, velocity_points=9, "
        "magnetic_moment_points=4, sources={heat=0.01}}"
    ),
]
PINCH = [
    "modes.poloidal=1",
    "semi_lagrangian={radial_points=9, poloidal_points=17, toroidal_points=5, velocity_points=9}",
]
RUNS = [
    (1, "miller", TUBE),
    (2, "miller", [*ADIABATIC_TUBE, "flux_tube.decomposition.parallel=2"]),
    (2, "global-turbulence", [*ALIGNED, "global_pic={deposition='tiles', cpu_share=0.3, decomposition.toroidal=2}"]),
    (1, "global-turbulence", [*ALIGNED, "global_pic.deposition=binned"]),
    (1, "toroidal-alfven-mode", [*SPLINES, "global_pic.deposition=replicas"]),
    (1, "flux-driven", TORUS),
    (1, "flux-driven", [*TORUS, "semi_lagrangian.scheme=unsplit"]),
    (1, "screw-pinch", PINCH),
]
