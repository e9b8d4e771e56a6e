//! Small cases that between them reach every kernel of a device, and every branch that a case compiles in. Their sizes
//! fill no work-group evenly.

use catalogue::Case;
use run::Error;

const TUBE: &[&str] = &[
    "physics.nonlinear=true",
    "species.ion.density=0.82",
    "species.carbon={charge=6, mass=6, density=0.03, temperature=1.3, density_gradient=1, temperature_gradient=2}",
    "flux_tube={scheme='explicit', kx_modes=13, ky_modes=5, ky_min=0.1, kx_min=0.2, parallel_points=6, velocity_points=11, \
     magnetic_moment_points=3, velocity_dissipation=0.02, initial_amplitude=3}",
];
const MAGNETIC: &[&str] = &[
    "species.electron={response='kinetic', charge=-1, mass=0.05, density=1, temperature=1.5, density_gradient=1, \
     temperature_gradient=2}",
    "physics={nonlinear=true, beta=0.02, parallel_magnetic_field=true, debye_length=0.3, flow_shear=30, rotation=0.15, \
     rotation_gradient=0.3}",
    "physics.collision_frequency=0.3",
    "flux_tube.kx_modes=19",
];
const IMPLICIT: &[&str] =
    &["flux_tube.scheme=implicit", "flux_tube.velocity_points=10", "flux_tube.magnetic_moment_points=4"];
const ALIGNED: &[&str] = &[
    "physics.rho_star=0.012",
    "global_pic={radial_cells=11, poloidal_cells=44, toroidal_cells=7, wedges=1, markers=5003, max_wavenumber=0.3}",
];
const STELLARATOR: &[&str] = &[
    "physics.rho_star=0.04",
    // The splines' only inner wall among these cases.
    "geometry.radial_range=[0.1, 0.9]",
    "global_pic={radial_cells=7, poloidal_cells=26, toroidal_cells=25, wedges=5, markers=3001, max_wavenumber=0.4}",
];
const ALFVEN: &[&str] = &[
    "physics={nonlinear=true, rho_star=0.004, beta=0.001}",
    "species.fast.temperature=20",
    "geometry.radial_range=[0, 0.95]",
    "global_pic={radial_cells=7, poloidal_cells=18, toroidal_cells=9, wedges=1, markers=3001, max_wavenumber=0.03, \
     spline_degree=2, integrator='rk2', deposition='binned'}",
];
const PINCH: &[&str] = &[
    "semi_lagrangian={radial_points=13, poloidal_points=35, toroidal_points=7, velocity_points=10}",
    "modes.poloidal=3",
];
const CROWDED: &[&str] = &[
    "geometry.kind=miller",
    "geometry.elongation=1.4",
    "geometry.triangularity=0.2",
    "species.ion.density=0.8",
    "species.helium={charge=2, mass=2, density=0.1, temperature=1, density_gradient=2.23, density_width=0.108, \
     collision_frequency=0.02}",
    TRAPPED,
];
const TRAPPED: &str = "species.electron={response='trapped', charge=-1, mass=0.001, density=1, temperature=1, \
                       density_gradient=2.23, density_width=0.108, temperature_gradient=5}";
const TORUS: &[&str] = &[
    "physics.rho_star=0.02",
    "semi_lagrangian={radial_points=13, poloidal_points=21, toroidal_points=7, velocity_points=10, magnetic_moment_points=4, \
     relaxation=1, sources={heat=0.01}}",
];

/// Each has a name, an example and its keys.
const CASES: &[(&str, &str, &[&[&str]])] = &[
    ("flux tube", "miller", &[TUBE]),
    ("flux tube with A∥, collisions and a flow", "miller", &[TUBE, MAGNETIC, &["flux_tube.parallel_boundary=outflow"]]),
    ("implicit flux tube", "miller", &[TUBE, IMPLICIT]),
    ("implicit flux tube with A∥, collisions and a flow", "miller", &[TUBE, MAGNETIC, IMPLICIT]),
    (
        "implicit linear flux tube with pitch-angle scattering",
        "cyclone",
        &[&[
            "modes.ky=[0.3]",
            "physics.collisions=lorentz",
            "species.ion.collision_frequency=0.2",
            "flux_tube={scheme='implicit', parallel_points=22, velocity_points=22, magnetic_moment_points=12}",
        ]],
    ),
    (
        "linear flux tube",
        "cyclone",
        &[&[
            "modes.ky=[0.3]",
            "flux_tube={scheme='explicit', parallel_points=6, velocity_points=11, magnetic_moment_points=3}",
        ]],
    ),
    (
        "field-aligned mesh by atomics, with trapped electrons",
        "global-turbulence",
        &[
            ALIGNED,
            &[
                "global_pic.deposition=atomics",
                "profiles.model=consistent",
                TRAPPED,
                "species.ion.density_gradient=2.23",
                "species.ion.density_width=0.108",
            ],
        ],
    ),
    (
        "field-aligned mesh by replicas",
        "global-turbulence",
        &[ALIGNED, &["global_pic.deposition=replicas", "global_pic.integrator=rk2"]],
    ),
    (
        "field-aligned mesh by tiles, rotating",
        "global-turbulence",
        &[
            ALIGNED,
            &["global_pic.deposition=tiles", "geometry.kind=circular"],
            &["physics.rotation=0.1", "physics.rotation_gradient=0.5", "physics.radial_electric_field=2"],
        ],
    ),
    (
        "field-aligned mesh by bins, with the CPU",
        "global-turbulence",
        &[ALIGNED, &["global_pic.deposition=binned", "global_pic.cpu_share=0.3"]],
    ),
    (
        "stellarator",
        "stellarator-turbulence",
        &[STELLARATOR, &["global_pic.deposition=atomics", "physics.radial_electric_field=-1"]],
    ),
    (
        "stellarator in R and Z, with the CPU",
        "stellarator-turbulence",
        &[
            STELLARATOR,
            &["global_pic.deposition=tiles", "global_pic.orbit_coordinates=cylindrical", "global_pic.cpu_share=0.3"],
            &["global_pic.preconditioner=family"],
        ],
    ),
    ("splines with A∥", "toroidal-alfven-mode", &[ALFVEN]),
    (
        "splines for one n",
        "screw-pinch",
        &[&["solver=global-pic", "modes.poloidal=3", "global_pic={markers=3001, deposition='replicas'}"]],
    ),
    ("semi-Lagrangian pinch", "screw-pinch", &[PINCH, &["physics.nonlinear=true"]]),
    (
        "semi-Lagrangian twisted pinch",
        "screw-pinch",
        &[
            PINCH,
            &[
                "geometry.rotational_transform=0.3",
                "semi_lagrangian.field_aligned=false",
                "semi_lagrangian.interpolation=lagrange",
            ],
        ],
    ),
    ("semi-Lagrangian torus", "flux-driven", &[TORUS]),
    ("semi-Lagrangian torus, unsplit", "flux-driven", &[TORUS, &["semi_lagrangian.scheme=unsplit"]]),
    (
        "semi-Lagrangian annulus, shaped, with helium and trapped electrons",
        "flux-driven",
        &[TORUS, CROWDED, &["geometry.radial_range=[0.06, 0.3]", "semi_lagrangian.interpolation=lagrange"]],
    ),
];

/// Each case with its name, for a few steps at this precision.
pub fn all(precision: &str) -> Result<Vec<(String, Case)>, Error> {
    let case = |&(name, example, keys): &(&str, &str, &[&[&str]])| {
        let case = Case::example(
            example,
            &[&keys.concat()[..], &[&format!("precision={precision}"), "time={steps=5}"]].concat(),
        )?;
        // Both sides must solve the same equations to the end.
        let tight = case.problem_as::<global_pic::Setup>().map(|_| "global_pic.poisson_tolerance=1e-13".to_string());
        Ok((format!("{name}, {precision}"), case.with(tight.as_slice())?))
    };
    CASES.iter().map(case).collect()
}
