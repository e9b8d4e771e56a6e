"""Overrides that make examples small, with many terms and awkward sizes."""

# Every term, on a grid that neither two, three nor four ranks divide evenly along all axes.
EVERYTHING = [
    "precision=f64",
    "species.ion.density=0.7",
    "species.helium={charge=2, mass=4, density=0.1, temperature=1.2, density_gradient=2.22, temperature_gradient=5}",
    "species.fast={charge=1, mass=1, density=0.1, temperature=5, density_gradient=2.22}",
    "physics={nonlinear=true, beta=0.01, parallel_magnetic_field=true, flow_shear=3, collision_frequency=0.5}",
    (
        "flux_tube={scheme='explicit', ky_min=0.15, kx_min=0.2, kx_modes=11, ky_modes=5, parallel_points=10, "
        "velocity_points=13, magnetic_moment_points=5, initial_amplitude=3, sample_interval=0.05}"
    ),
    "time={steps=20}",
]
ADIABATIC = ["precision=f64", *EVERYTHING[-2:]]
MARKERS = [
    "precision=f64",
    "physics.rho_star=0.008",
    (
        "global_pic={radial_cells=24, poloidal_cells=112, toroidal_cells=14, markers=30001, initial_amplitude=10, "
        "sort_interval=7, sample_interval=0.5, poisson_tolerance=1e-13, integrator='rk4'}"
    ),
    "time.steps=12",
]
# Three species and A∥ in a whole stellarator with its axis, whose field needs iterations.
SPLINES = [
    "precision=f64",
    "geometry.radial_range=[0, 0.9]",
    "physics={nonlinear=true, rho_star=0.04, beta=0.005}",
    "species.ion={charge=1, mass=1, density=0.8, temperature=1, temperature_gradient=3, temperature_width=0.25}",
    "species.helium={charge=2, mass=4, density=0.1, temperature=2}",
    "species.electron={charge=-1, mass=0.05, density=1, temperature=1}",
    (
        "global_pic={radial_cells=7, poloidal_cells=21, toroidal_cells=14, max_wavenumber=0.3, markers=30001, "
        "sort_interval=3, sample_interval=0.5, preconditioner='toroidal', poisson_tolerance=1e-14}"
    ),
    "time.steps=4",
]
FULL_F = [
    "precision=f64",
    "physics.rho_star=0.015",
    (
        "semi_lagrangian={radial_points=13, poloidal_points=40, toroidal_points=5, wedges=2, velocity_points=19, "
        "magnetic_moment_points=5, sample_interval=0.3, initial_amplitude=5, relaxation=1, "
        "sources={heat=0.01, vorticity=0.001}}"
    ),
    "time.steps=5",
]
# Trapped electrons beside the ions of `global-cyclone` or `flux-driven`.
TRAPPED = (
    "species.electron={response='trapped', charge=-1, mass=0.001, density=1, temperature=1, density_gradient=2.23, "
    "density_width=0.108, temperature_gradient=5}"
)
HELIUM = [
    "species.ion.density=0.8",
    (
        "species.helium={charge=2, mass=2, density=0.1, temperature=1, density_gradient=2.23, density_width=0.108, "
        "collision_frequency=0.02}"
    ),
]
CROWDED = ["geometry.kind=miller", "geometry.elongation=1.4", *HELIUM, TRAPPED]
