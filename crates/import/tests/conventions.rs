//! What small edits to an input mean to the code that it is for.

mod inputs;

use import::convert;
use inputs::{CGYRO, GENE, GKV, GS2, GX, STELLA, edited};
use std::f64::consts::{PI, SQRT_2, TAU};
use std::path::Path;
use toml::{Table, Value};

/// B_unit/B₀ of the shaped surface.
const UNIT_FIELD: f64 = 1.79184;

/// A switch counts as 0 or 1, and a key that is left out as 0.
fn number(case: &Table, key: &str) -> f64 {
    let within = |value: Value, part: &str| part.parse().map_or(value.get(part), |n: usize| value.get(n)).cloned();
    match key.split('/').try_fold(Value::from(case.clone()), within) {
        Some(Value::Boolean(on)) => on.into(),
        Some(value) => value.try_into().unwrap(),
        None => 0.0,
    }
}

/// Why the input cannot be carried over whole.
fn objections(text: &str, folder: &Path) -> String {
    let faults = convert(text, folder).map_or_else(|fault| vec![fault], |conversion| conversion.lost);
    faults.iter().map(|fault| format!("{fault}\n")).collect()
}

#[track_caller]
fn assert_keys(text: &str, folder: &Path, expected: &[(&str, f64)]) {
    assert_eq!(objections(text, folder), "");
    let conversion = convert(text, folder).unwrap();
    for &(key, value) in expected {
        let found = number(&conversion.case, key);
        assert!((found - value).abs() <= 1e-4 * value.abs(), "{key} is {found}, not {value}: {:?}", conversion.notes);
    }
}

#[track_caller]
fn converts(text: &str, edits: &str, expected: &[(&str, f64)]) {
    assert_keys(&edited(text, edits), Path::new(""), expected);
}

#[track_caller]
fn refuses(text: &str, phrases: &[&str]) {
    let refusal = objections(text, Path::new(""));
    assert!(phrases.iter().all(|phrase| refusal.contains(phrase)), "{refusal}");
}

#[test]
fn gs2s_defaults_and_precedences_are_its_own() {
    let defaults = [("geometry/major_radius", 3.0), ("geometry/safety_factor", 1.5), ("geometry/magnetic_shear", 0.75)];
    let bare = "&theta_grid_knobs /\n&species_knobs nspec=1 /\n&species_parameters_1 /";
    converts(bare, "", &defaults);
    converts(bare, "", &[("species/ion/temperature_gradient", 6.9), ("modes/ky/0", 0.4 / SQRT_2)]);
    let s_alpha = edited(bare, "knobs / => knobs equilibrium_option='s-alpha' / &theta_grid_parameters epsl=2 pk=1 /");
    converts(&s_alpha, "pk=1 => pk=1 kp=-1", &[("geometry/safety_factor", 2.0)]);
    converts(
        &s_alpha,
        "pk=1 => pk=1 kp=0.25 shat=1e-6",
        &[("geometry/safety_factor", 4.0), ("geometry/magnetic_shear", 0.0)],
    );
    converts(&s_alpha, "epsl=2 => epsl=0 eps=0 shat=0 nperiod=1", &[("modes/parallel/1", 1.0)]);

    converts(GS2, "r_geo=1.5 =>", &[("physics/beta", 0.00125)]);
    converts(GS2, "fapar=1 / => fapar=1 / &parameters beta=1 / &knobs beta=2 /", &[("physics/beta", 0.005)]);
    converts(GS2, "fapar=1 => fapar=1 faperp=1 fbpar=0", &[("physics/parallel_magnetic_field", 0.0)]);
    converts(GS2, "bishop=4 => alpha_input=0.06", &[("geometry/beta_gradient", -0.04)]);
    let range = "single_parameters aky=0.565685425 => knobs grid_option='range' / \
        &kt_grids_range_parameters naky=3 aky_min=0.1 aky_max=0.4 kyspacing_option='exponential'";
    converts(GS2, range, &[("modes/ky/1", 0.2 / SQRT_2)]);
}

#[test]
fn stellas_defaults_are_those_of_its_version() {
    converts(STELLA, "include_electromagnetic=T => ; include_bpar=F => include_apar=T", &[("physics/beta", 0.0)]);
    converts(STELLA, "include_bpar=F =>", &[("physics/parallel_magnetic_field", 1.0)]);
    converts(STELLA, "rgeo=3 =>", &[("physics/beta", 0.005 * (3.0_f64 / 2.77778).powi(2))]);
    let old = "&millergeo_parameters kappa=1 / &species_knobs nspec=1 / &species_parameters_1 tprim=3 fprim=1 /
        &kt_grids_knobs grid_option='box' / &kt_grids_box_parameters ny=7 y0=10 /";
    converts(old, "", &[("geometry/major_radius", 3.0), ("physics/nonlinear", 0.0)]);
    converts(old, "kappa=1 / => /\n&parameters_physics /", &[("geometry/major_radius", 2.77778)]);
}

/// With ŝ = 1, five links and a least ky of 0.1, kx steps by 2π ŝ ky/5 in a code whose x is (q/r) ψ/B₀.
#[test]
fn each_codes_box_has_its_own_width() {
    let gs2 = "single_parameters aky=0.565685425 => knobs grid_option='box' / &dist_fn_knobs boundary_option='linked' / \
        &nonlinear_terms_knobs nonlinear_mode='on' / &kt_grids_box_parameters naky=4 ntheta0=11 y0=7.0710678 jtwist=5";
    let stella = "nperiod=2 => ; range aky_min=0.565685425 aky_max=0.565685425 => option grid_option='box' / \
        &z_boundary_condition boundary_option='linked' / &kxky_grid_box nx=16 ny=10 y0=7.0710678 jtwistfac=0.8";
    let gx = "nperiod=2 => ; nky=2 => nky=4 ; nkx=1 => nkx=11 ; y0=2.5 => x0=8 ; beta => nonlinear_mode=true\nbeta";
    let cgyro = "N_RADIAL=3 => N_RADIAL=12\nN_TOROIDAL=4\nBOX_SIZE=5\nNONLINEAR_FLAG=1 ; KY=0.4 => KY=0.1";
    let gene = "nx0=3 kymin=0.4 => nx0=12 nky0=4 kymin=0.1 nexc=5 ; beta => nonlinear=T beta";
    let expected = [
        ("physics/nonlinear", 1.0),
        ("flux_tube/ky_min", 0.1),
        ("flux_tube/kx_min", UNIT_FIELD * TAU * 0.1 / 5.0),
        ("flux_tube/kx_modes", 11.0),
        ("flux_tube/ky_modes", 4.0),
    ];
    for (text, edits) in [(GS2, gs2), (STELLA, stella), (GX, gx), (CGYRO, cgyro), (GENE, gene)] {
        converts(text, edits, &expected);
    }
    let gs2 = edited(GS2, gs2);
    converts(
        &gs2,
        "s_hat_input=1 => s_hat_input=0 ; jtwist=5 => x0=20",
        &[("flux_tube/kx_min", UNIT_FIELD / 20.0 / SQRT_2)],
    );
    // Five steps of kx each way hold one more tube of three turns at each end, if one step links them.
    converts(&gs2, "mode='on' => mode='off' ; jtwist=5 => jtwist=1", &[("geometry/poloidal_turns", 9.0)]);
    refuses(&edited(&gs2, "'linked' => 'zero'"), &["boundary_option"]);
    let sheared = edited(&edited(GX, gx), "fbpar => g_exb=0.1\nfbpar");
    converts(&sheared, "", &[("physics/flow_shear", 0.1 * UNIT_FIELD)]);
    converts(&sheared, "fbpar => ExBshear=false\nfbpar", &[("physics/flow_shear", 0.0)]);
}

#[test]
fn an_adiabatic_species_is_the_one_that_the_code_makes() {
    let boltzmann = "nspecies=2 => ; [species] => [Boltzmann]\niphi00=2\ntau_fac=2\n[species]";
    converts(GX, boltzmann, &[("physics/beta", 0.0), ("species/electron/temperature", 0.5)]);
    converts(CGYRO, "N_SPECIES=2 => TEMP_AE=3 ; N_FIELD=2 =>", &[("species/electron/temperature", 3.0)]);
    converts(GKV, "", &[("physics/debye_length", 0.0), ("physics/beta", 0.002), ("species/ion/temperature", 0.5)]);
    converts(GKV, "sgn=-1 => sgn=1", &[("physics/beta", 0.0)]);
    // GENE's `tau` is Z_eff T_e/T_i for electrons alone.
    let electrons =
        "n_spec=2 => n_spec=1 ; charge=1 => charge=-1 ; beta => collision_op='landau' coll=0.01 zeff=2 tau=4 beta";
    converts(GENE, electrons, &[("species/ion/charge", 2.0), ("species/ion/temperature", 0.5)]);
}

#[test]
fn genes_scans_and_units_are_read() {
    let scanned = |mark: &str| format!("kymin=0.4 / => nz0=8\nkymin=0.05 {mark}\n/");
    converts(GENE, &scanned("!scanlist: 0.2, 0.5"), &[("modes/ky/0", 0.2), ("modes/ky/1", 0.5), ("modes/ky/2", 0.0)]);
    converts(GENE, &scanned("!scanrange: 0.1,0.1,0.3"), &[("modes/ky/2", 0.3), ("modes/ky/3", 0.0)]);
    refuses(&edited(GENE, &scanned("!scanfunc: 3,0.1*xi,1")), &["line 2", "kymin"]);
    refuses(&edited(GENE, "beta=0.005 / => beta=0.005 !scanwith: kymin(1), 0, 0.1\n/"), &["`beta`"]);
    // 2μ₀nT/B², and ε₀B²/nm for (λ_D/ρ)², which GENE rounds to three figures.
    let units = "beta=0.005 => beta=-1 debye2=-1 / &units Tref=2 nref=3 Lref=1 Bref=2 mref=2";
    let case = convert(&edited(GENE, units), Path::new("")).unwrap().case;
    for (key, value) in [("physics/beta", 6.040e-3), ("physics/debye_length", 1.878e-2)] {
        assert!((number(&case, key) / value - 1.0).abs() < 2e-3, "{case}");
    }
}

#[test]
fn a_key_is_refused_only_where_it_acts() {
    let colliding = edited(GS2, "type='electron' / => type='electron' vnewk=0.1 /");
    let turbulent = edited(CGYRO, "KY => NONLINEAR_FLAG=1\nN_TOROIDAL=2\nKY");
    for (idle, active, edit, key) in [
        (GS2, &*colliding, "&knobs => &collisions_knobs ei_coll_only=T / &knobs", "ei_coll_only"),
        (&edited(GS2, "beta=0.00125 =>"), GS2, "fapar=1 => fapar=0.5", "fapar"),
        (
            &edited(GS2, "s_hat_input=1 => shat=0"),
            GS2,
            "&knobs => &dist_fn_knobs boundary_option='periodic' / &knobs",
            "boundary_option",
        ),
        (CGYRO, &turbulent, "RMIN => ZF_SCALE=0\nRMIN", "zf_scale"),
        (&edited(GKV, "equib_type='s-alpha' => equib_type='slab'"), GKV, "m_j=2 => m_j=0", "m_j"),
        (
            &edited(STELLA, "include_electromagnetic=T =>"),
            STELLA,
            "include_bpar=F => / &electromagnetics include_bpar=F",
            "electromagnetics",
        ),
    ] {
        converts(idle, edit, &[]);
        refuses(&edited(active, edit), &[key]);
    }
    refuses(&format!("!include other.in\n{GS2}"), &["line 1", "!include"]);
    refuses("&CONTROL non_linear=F /\n&GRIDSIZE nx=1 /", &["cut short"]);
}

/// GS2's tables of an s-α surface, from the formulas of Connor, Hastie & Taylor.
#[test]
fn a_tabulated_field_line_is_the_one_that_its_formulas_give() {
    let (shear, major, angles) = (0.8, 3.0, (-16..=16).map(|n| PI * f64::from(n) / 16.0));
    let block = |row: &dyn Fn(f64, f64) -> String| {
        let drift = |theta: f64| 2.0 * (theta.cos() + shear * theta * theta.sin()) / major;
        angles.clone().fold("heading\n".to_string(), |text, theta| text + &row(theta, drift(theta)) + "\n")
    };
    let folder = tempfile::tempdir().unwrap();
    let tables = [
        format!("nlambda\n2\nlambda\n0.9\n1.1\nntgrid nperiod\n16 1 32 1 {major} {shear} 1 2\n"),
        block(&|_, drift| format!("{drift} {} 1", 0.5 / major)),
        block(&|theta, drift| {
            format!("{drift} {} {} {theta}", 1.0 + (shear * theta).powi(2), 1.0 / (1.0 + 0.1 * theta.cos()))
        }),
        block(&|theta, _| format!("{} {}", -shear * shear * theta, shear * shear)),
        block(&|theta, _| format!("{0} {0}", -2.0 * shear * theta.sin() / major)),
    ];
    std::fs::write(folder.path().join("grid.out"), tables.concat()).unwrap();
    let text = edited(GS2, "&knobs => &theta_grid_knobs equilibrium_option='file' / &knobs");
    let expected = [
        ("geometry/arrays/metric_xx/24", 1.0),
        ("geometry/arrays/metric_xy/24", shear * PI / 2.0),
        ("geometry/arrays/gradient_drift_x/24", 1.0 / major),
        ("geometry/arrays/curvature_drift_y/24", shear * PI / 2.0 / major),
    ];
    assert_keys(&text, folder.path(), &expected);
    std::fs::write(folder.path().join("grid.out"), tables[..4].concat()).unwrap();
    let refusal = objections(&text, folder.path());
    assert!(refusal.contains("grid.out") && refusal.contains("cut short"), "{refusal}");
}

/// At θ = 0 an s-α surface has B = 1/(1 + ε) and both drifts 1/R₀.
#[test]
fn drifts_that_differ_from_the_surfaces_own_become_arrays() {
    let (gradient, curvature) = ("geometry/arrays/gradient_drift_y/48", "geometry/arrays/curvature_drift_y/48");
    let beta_star = 8.0 * 0.0015573;
    converts(
        CGYRO,
        "KY => EQUILIBRIUM_MODEL=1\nKY",
        &[(gradient, 1.0 / 3.0 - 1.2 * beta_star), (curvature, 1.0 / 3.0)],
    );
    let both = 1.0 / 3.0 + 0.5 * 0.04 * 1.2 * 1.2;
    converts(GENE, "'miller' => 's_alpha' ; dpdx_term='full_drift' =>", &[(gradient, both), (curvature, both)]);
}

/// Circles of radius up to 0.5 m in 2 T, with q = 1 + 4x² and exponential profiles in x = r/a.
#[test]
fn cgyro_takes_its_plasma_from_an_input_gacode() {
    let column = |name: &str, value: fn(f64) -> f64| {
        (0..=40)
            .fold(format!("# {name} | -\n"), |text, n| text + &format!("{} {}\n", n + 1, value(f64::from(n) / 40.0)))
    };
    let file = [
        "# masse\n5.4e-4\n# mass\n2\n# z\n1\n# torfluxa\n0.25\n".into(),
        column("rho", |x| x),
        column("rmin", |x| 0.5 * x),
        column("rmaj", |x| 1.5 - 0.05 * x),
        column("q", |x| 1.0 + 4.0 * x * x),
        column("kappa", |_| 1.0),
        column("delta", |_| 0.0),
        column("ne", |x| 3.0 * (0.5 - x).exp()),
        column("ni", |_| 1.0),
        column("te", |x| 2.0 * (1.0 - 2.0 * x).exp()),
        column("ti", |x| (1.5 - 3.0 * x).exp()),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.gacode"), file.concat()).unwrap();
    let text = "PROFILE_MODEL=2\nEQUILIBRIUM_MODEL=1\nBETA_STAR_SCALE=0\nN_SPECIES=2\nN_FIELD=2\nDLNTDR_SCALE_1=2";
    let expected = [
        ("geometry/major_radius", 2.95),
        ("geometry/safety_factor", 2.0),
        ("geometry/magnetic_shear", 1.0),
        ("physics/beta", 6.040e-3),
        ("species/ion/density", 1.0),
        ("species/ion/density_gradient", 1.0),
        ("species/ion/temperature", 0.5),
        ("species/ion/temperature_gradient", 6.0),
        ("species/electron/mass", 2.7e-4),
    ];
    assert_keys(text, folder.path(), &expected);
}

#[test]
fn gkws_speed_has_the_root_of_two_and_its_flow_is_along_the_field() {
    let cyclone = "&control non_linear=.false. /\n&gridsize nperiod=2 number_of_species=1 /\n&mode kthrho=0.5 /
&geom geom_type='s-alpha' shat=0.78 q=1.4 eps=0.19 /\n&rotation vcor=0.1 /\n&spcgeneral adiabatic_electrons=.true. /
&species z=1 rlt=6.9 rln=2.2 uprim=1 /\n&species z=-1 rln=2.2 /";
    let flow = |sign: f64| [("physics/rotation", 0.1 * sign * SQRT_2), ("physics/rotation_gradient", sign * SQRT_2)];
    converts(cyclone, "", &[("modes/ky/0", 0.5 / SQRT_2), ("species/ion/temperature_gradient", 6.9)]);
    converts(cyclone, "", &flow(1.0));
    converts(cyclone, "eps=0.19 => eps=0.19 signj=-1", &flow(-1.0));
}

#[test]
fn a_tilt_an_effective_charge_and_a_rotation_are_carried() {
    converts(CGYRO, "RMIN => SHAPE_COS1=0.1\nRMIN", &[("geometry/shape_cosines/1", 0.1)]);
    converts(CGYRO, "RMIN => UDSYMMETRY_FLAG=1\nSHAPE_COS1=0.1\nRMIN", &[("geometry/shape_cosines/1", 0.0)]);
    converts(
        CGYRO,
        "RMIN => MACH=0.3\nGAMMA_P=1.5\nRMIN",
        &[("physics/rotation", 0.1), ("physics/rotation_gradient", 0.5)],
    );
    converts(GENE, "beta => collision_op='landau' coll=0.1 zeff=2 beta", &[("physics/effective_charge", 2.0)]);
}
