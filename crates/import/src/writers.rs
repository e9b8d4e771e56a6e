//! A tokamak's surface as the input of another code, for one linear mode. Each writer inverts that code's importer.

use plasma::miller::{Miller, USUAL_HARMONICS};
use plasma::{CollisionModel, Composition, FieldLine, Physics, Species};
use std::f64::consts::{PI, SQRT_2};
use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Cgyro,
    Tglf,
    Gs2,
    Stella,
    Gx,
}

/// One code's input, and where its physics is not the case's.
pub struct Written {
    pub file: &'static str,
    pub text: String,
    pub losses: Vec<String>,
}

pub struct Surface<'a> {
    line: &'a dyn FieldLine,
    plasma: &'a Composition,
    physics: &'a Physics,
    ky: f64,
    shape: Miller,
    electron: &'a Species,
}

/// The lines of an input, and its losses.
#[derive(Default)]
struct Text(String, Vec<String>);

impl Text {
    fn line(&mut self, line: &str) {
        self.0 += &format!("{line}\n");
    }

    fn put(&mut self, key: &str, value: impl Display) {
        self.line(&format!("{key} = {value}"));
    }

    fn numbers<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a str, f64)>) {
        pairs.into_iter().for_each(|(key, value)| self.put(key, format!("{:.9e}", value + 0.0)));
    }

    /// A Fortran namelist, of which `fixed` is some assignments with a semicolon between them.
    fn group<'a>(&mut self, name: &str, fixed: &str, pairs: impl IntoIterator<Item = (&'a str, f64)>) {
        self.line(&format!("&{name}"));
        fixed.split_terminator("; ").for_each(|line| self.line(line));
        self.numbers(pairs);
        self.line("/");
    }

    fn lose(&mut self, applies: bool, what: &str) {
        self.1.extend(applies.then(|| what.into()));
    }
}

fn logical(value: bool) -> &'static str {
    if value { ".true." } else { ".false." }
}

impl<'a> Surface<'a> {
    /// There is none without an axis of symmetry, or without electrons and kinetic ions.
    pub fn new(line: &'a dyn FieldLine, plasma: &'a Composition, physics: &'a Physics, ky: f64) -> Option<Self> {
        line.torus(0.0)
            .filter(|torus| torus.normal != 0.0 && line.flux_gradient() > 0.0 && plasma.main_species().charge > 0.0)?;
        let electron = plasma.kinetic.iter().chain(&plasma.adiabatic).find(|own| own.charge < 0.0)?;
        Some(Self { line, plasma, physics, ky, shape: Miller::fit(line, USUAL_HARMONICS), electron })
    }

    pub fn write(&self, code: Code) -> Written {
        let mut text = Text::default();
        let (file, write): (_, fn(&Self, &mut Text)) = match code {
            Code::Cgyro => ("input.cgyro", Self::cgyro),
            Code::Tglf => ("input.tglf", Self::tglf),
            Code::Gs2 => ("gs2.in", Self::gs2),
            Code::Stella => ("stella.in", Self::stella),
            Code::Gx => ("gx.in", Self::gx),
        };
        write(self, &mut text);
        let physics = self.physics;
        text.lose(self.electron.trapped, "the passing electrons are kinetic too");
        text.lose(physics.flow_shear != 0.0, "the E×B shear is left out");
        text.lose(physics.collisions == Some(CollisionModel::LenardBernstein), "the collisions are the code's own");
        if ![Code::Cgyro, Code::Tglf].contains(&code) {
            let terms = self.shape.cosines.iter().chain(&self.shape.sines[2..]).flatten().chain(&self.shape.shift[1..]);
            text.lose(
                terms.fold(0.0, |most: f64, own| most.max(own.abs())) > 1e-3,
                "the shape keeps only Miller's κ, δ and shift",
            );
            text.lose(physics.debye_length != 0.0, "the Debye length is left out");
        }
        text.lose(physics.centrifugal && code != Code::Cgyro, "the centrifugal force is left out");
        let mark = if [Code::Gs2, Code::Stella].contains(&code) { '!' } else { '#' };
        let remarks = ["One linear mode of a case of Gyrant. The grid is only a start, so refine it.".into()]
            .into_iter()
            .chain(text.1.clone());
        Written {
            file,
            text: remarks.map(|remark: String| format!("{mark} {remark}\n")).collect::<String>() + &text.0,
            losses: text.1,
        }
    }

    /// B_unit/B_ref, of the fitted shape's r.
    fn unit_field(&self) -> f64 {
        self.line.safety_factor() * self.line.flux_gradient() / self.shape.radius
    }

    fn is_clockwise(&self) -> bool {
        self.line.metric(0.0).rotating.levers[0] > 0.0
    }

    /// ν_aa over Z⁴n/(√m T^1.5), of the main ion or of the electrons.
    fn collision_scale(&self, text: &mut Text) -> f64 {
        let scale = |own: &Species| own.collision_frequency / own.collisionality();
        let most = self.plasma.kinetic.iter().map(scale).fold(0.0, f64::max);
        text.lose(
            self.plasma.kinetic.iter().any(|own| scale(own) < 0.99 * most),
            "every species collides at its natural rate",
        );
        most
    }

    fn effective_charge(&self) -> f64 {
        self.electron.scattering * self.plasma.effective_charge()
    }

    /// GACODE's keys of the shape. Those of Miller's own end in `suffix`.
    fn gacode_shape(&self, text: &mut Text, suffix: &str) {
        let (shape, [elongation, shear]) = (&self.shape, self.shape.elongation);
        for (name, [value, shear]) in [
            ("KAPPA", [elongation, shear / elongation]),
            ("DELTA", shape.triangularity()),
            ("ZETA", shape.squareness()),
        ] {
            text.numbers([(&*format!("{name}{suffix}"), value), (&*format!("S_{name}{suffix}"), shear)]);
        }
        for (kind, pairs, first) in [("COS", &shape.cosines, 0), ("SIN", &shape.sines, 3)] {
            for (n, &[value, shear]) in
                pairs.iter().enumerate().skip(first).filter(|(_, pair)| pair.iter().any(|own| own.abs() > 1e-6))
            {
                text.numbers([(&*format!("SHAPE_{kind}{n}"), value), (&*format!("SHAPE_S_{kind}{n}"), shear)]);
            }
        }
    }

    fn gacode_species(text: &mut Text, keys: [&str; 6], suffix: impl Display, own: &Species) {
        let values =
            [own.charge, own.mass, own.density, own.temperature, own.density_gradient, own.temperature_gradient];
        keys.into_iter()
            .zip(values)
            .filter(|(key, _)| !key.is_empty())
            .for_each(|(key, value)| text.numbers([(&*format!("{key}_{suffix}"), value)]));
    }

    fn cgyro(&self, text: &mut Text) {
        let Self { line, plasma, physics, shape, electron, .. } = self;
        let (field, major, way) = (self.unit_field(), shape.centre[0], if self.is_clockwise() { -1 } else { 1 });
        "N_ENERGY=8 N_XI=24 N_THETA=32 N_RADIAL=8 N_TOROIDAL=1 DELTA_T_METHOD=1 DELTA_T=0.01 MAX_TIME=200 EQUILIBRIUM_MODEL=2 IPCCW=-1"
            .split(' ')
            .for_each(|line| text.line(line));
        text.put("BTCCW", way);
        let surface =
            [("RMIN", shape.radius), ("RMAJ", major), ("Q", line.safety_factor()), ("S", line.shear(shape.radius))];
        text.numbers(
            [("KY", self.ky), ("SHIFT", shape.shift[0]), ("DZMAG", shape.shift[1])].into_iter().chain(surface),
        );
        self.gacode_shape(text, "");
        text.put("N_SPECIES", plasma.kinetic.len());
        // The electrons come last.
        let ordered = plasma
            .kinetic
            .iter()
            .filter(|own| own.charge > 0.0)
            .chain(plasma.kinetic.iter().filter(|own| own.charge < 0.0));
        let keys = ["Z", "MASS", "DENS", "TEMP", "DLNNDR", "DLNTDR"];
        ordered.zip(1..).for_each(|(own, index)| Self::gacode_species(text, keys, index, own));
        // Adiabatic electrons need a mass only to carry the rate of collisions.
        let electron =
            &Species { mass: if electron.mass < 1e-9 { 2.724e-4 } else { electron.mass }, ..(*electron).clone() };
        if plasma.adiabatic.is_some() {
            text.put("AE_FLAG", 1);
            Self::gacode_species(text, ["", keys[1], keys[2], keys[3], keys[4], keys[5]], "AE", electron);
        }
        let all = plasma.kinetic.iter().chain(&plasma.adiabatic);
        let drop: f64 =
            all.map(|own| own.density * own.temperature * (own.density_gradient + own.temperature_gradient)).sum();
        // Without A∥, β only carries the pressure gradient.
        let beta = if physics.beta > 0.0 { physics.beta } else { (line.beta_gradient() / drop).abs().min(1.0) };
        text.put("N_FIELD", 1 + u8::from(physics.beta > 0.0) + u8::from(physics.compressible));
        let rate = self.collision_scale(text) * electron.collisionality();
        text.numbers([
            ("BETAE_UNIT", beta * electron.density * electron.temperature / (field * field)),
            (
                "BETA_STAR_SCALE",
                Some(-line.beta_gradient() / (beta * drop)).filter(|own| own.is_finite()).unwrap_or(0.0),
            ),
            ("LAMBDA_STAR", physics.debye_length * field * (electron.temperature / electron.density).sqrt()),
            ("NU_EE", rate),
            ("MACH", physics.rotation * major),
            ("GAMMA_P", physics.rotation_gradient * major),
        ]);
        text.put("ROTATION_MODEL", 1 + u8::from(physics.centrifugal));
        if physics.collisions == Some(CollisionModel::Lorentz) {
            text.line("COLLISION_MODEL=2\nCOLLISION_MOM_RESTORE=0");
        }
        text.lose(electron.scattering != 1.0, "Z_eff is that of the species");
    }

    fn tglf(&self, text: &mut Text) {
        let Self { line, plasma, physics, shape, electron, .. } = self;
        let (field, major, [radius, safety_factor]) =
            (self.unit_field(), shape.centre[0], [shape.radius, line.safety_factor()]);
        text.line("USE_TRANSPORT_MODEL = .false.\nGEOMETRY_FLAG = 1\nUSE_MHD_RULE = .false.\nALPHA_MACH = 1.0");
        let ions = || plasma.kinetic.iter().filter(|own| own.charge > 0.0);
        text.put("NS", 1 + ions().count());
        for (own, index) in [*electron].into_iter().chain(ions()).zip(1..) {
            let own = &Species { mass: own.mass.max(2.724e-4 * f64::from(own.mass < 1e-9)), ..own.clone() };
            Self::gacode_species(text, ["ZS", "MASS", "AS", "TAUS", "RLNS", "RLTS"], index, own);
            text.numbers([
                (&*format!("VPAR_{index}"), physics.rotation * major),
                (&*format!("VPAR_SHEAR_{index}"), physics.rotation_gradient * major),
            ]);
        }
        for (key, flag) in [
            ("ADIABATIC_ELEC", plasma.adiabatic.is_some()),
            ("USE_BPER", physics.beta > 0.0),
            ("USE_BPAR", physics.compressible),
        ] {
            text.put(key, logical(flag));
        }
        text.numbers([
            ("KY", self.ky),
            ("SIGN_BT", if self.is_clockwise() { -1.0 } else { 1.0 }),
            ("RMIN_LOC", radius),
            ("RMAJ_LOC", major),
            ("DRMAJDX_LOC", shape.shift[0]),
            ("DZMAJDX_LOC", shape.shift[1]),
            ("Q_LOC", safety_factor),
            ("Q_PRIME_LOC", line.shear(radius) * (safety_factor / radius).powi(2)),
            ("P_PRIME_LOC", line.beta_gradient() * safety_factor / (8.0 * PI * radius * field * field)),
            ("BETAE", physics.beta * electron.density * electron.temperature / (field * field)),
            ("DEBYE", physics.debye_length * field * (electron.temperature / electron.density).sqrt()),
            ("XNUE", electron.collision_frequency),
            ("ZEFF", self.effective_charge()),
        ]);
        self.gacode_shape(text, "_LOC");
        text.lose(physics.collisions.is_some(), "only the electrons collide, and only in pitch");
        let is_unit = [electron.density, electron.temperature].iter().all(|own| (own - 1.0).abs() < 1e-6);
        text.lose(!is_unit, "TGLF expects the electrons' density and temperature to be 1, and they are not");
    }

    /// r, R₀ twice, q, ŝ, the shift, κ and arcsin δ with their derivatives, by these names.
    fn miller(&self, names: &'a str) -> impl Iterator<Item = (&'a str, f64)> {
        let Miller { centre: [major, _], shift, radius, elongation, ref sines, .. } = self.shape;
        let surface = [radius, major, major, self.line.safety_factor(), self.line.shear(radius), shift[0]];
        names.split(' ').zip(surface.into_iter().chain([
            elongation[0],
            elongation[1] / radius,
            sines[1][0],
            sines[1][1] / radius,
        ]))
    }

    /// The groups of the species, and `g_exb` and T_i n_e/(T_e n_i), as GS2 and stella have them.
    fn namelist_species(&self, text: &mut Text, rates: bool) -> [f64; 2] {
        for (own, index) in self.plasma.kinetic.iter().zip(1..) {
            let values =
                [own.charge, own.mass, own.density, own.temperature, own.density_gradient, own.temperature_gradient];
            let pairs = "z mass dens temp fprim tprim"
                .split(' ')
                .zip(values)
                .chain(rates.then_some(("vnewk", own.collision_frequency / SQRT_2)));
            text.group(
                &format!("species_parameters_{index}"),
                if own.charge < 0.0 { "type = 'electron'" } else { "type = 'ion'" },
                pairs,
            );
        }
        [
            -self.physics.rotation_gradient * self.shape.radius / (SQRT_2 * self.line.safety_factor()),
            self.electron.screening(),
        ]
    }

    fn gs2(&self, text: &mut Text) {
        let (physics, [shear, response]) = (self.physics, self.namelist_species(text, true));
        text.group("species_knobs", &format!("nspec = {}", self.plasma.kinetic.len()), []);
        (1..=self.plasma.kinetic.len())
            .for_each(|index| text.group(&format!("dist_fn_species_knobs_{index}"), "fexpr = 0.48; bakdif = 0.02", []));
        text.group("theta_grid_knobs", "equilibrium_option = 'eik'", []);
        text.group(
            "theta_grid_parameters",
            "ntheta = 32; nperiod = 4",
            self.miller("rhoc rmaj r_geo qinp shat shift akappa akappri tri tripri"),
        );
        let gradients =
            [("s_hat_input", self.line.shear(self.shape.radius)), ("beta_prime_input", self.line.beta_gradient())];
        text.group("theta_grid_eik_knobs", "iflux = 0; irho = 2; local_eq = .true.; bishop = 4", gradients);
        text.group("kt_grids_knobs", "grid_option = 'single'", []);
        text.group("kt_grids_single_parameters", "theta0 = 0.0", [("aky", SQRT_2 * self.ky)]);
        text.group("le_grids_knobs", "ngauss = 8; negrid = 12", []);
        let fields = [("fapar", f64::from(physics.beta > 0.0)), ("fbpar", f64::from(physics.compressible))];
        let knobs = [("beta", physics.beta), ("zeff", self.effective_charge()), ("tite", response)];
        text.group("knobs", "fphi = 1.0; delt = 0.02; nstep = 20000", fields.into_iter().chain(knobs));
        text.group(
            "dist_fn_knobs",
            "adiabatic_option = 'iphi00=2'; g_exbfac = 0.0",
            [("g_exb", shear), ("mach", physics.rotation / SQRT_2)],
        );
        let model =
            physics.collisions.map_or("none", |own| if own == CollisionModel::Lorentz { "lorentz" } else { "default" });
        text.group("collisions_knobs", &format!("collision_model = '{model}'"), []);
        text.group("init_g_knobs", "ginit_option = 'noise'; chop_side = .false.; phiinit = 1e-5", []);
        text.group("gs2_diagnostics_knobs", "write_omega = .true.; nwrite = 100", []);
    }

    fn stella(&self, text: &mut Text) {
        let (physics, [shear, response]) = (self.physics, self.namelist_species(text, false));
        text.group("species_options", &format!("nspec = {}", self.plasma.kinetic.len()), []);
        text.group("geometry_options", "geometry_option = 'miller'", []);
        let surface = self.miller("rhoc rmaj rgeo qinp shat shift kappa kapprim tri triprim");
        text.group("geometry_miller", "", surface.chain([("betaprim", -0.5 * self.line.beta_gradient())]));
        text.group("z_grid", "nzed = 32; nperiod = 3", []);
        text.group("velocity_grids", "nvgrid = 24; nmu = 12", []);
        text.group("kxky_grid_option", "grid_option = 'range'", []);
        text.group(
            "kxky_grid_range",
            "naky = 1; nakx = 1",
            [("aky_min", SQRT_2 * self.ky), ("aky_max", SQRT_2 * self.ky), ("theta0_min", 0.0), ("theta0_max", 0.0)],
        );
        let [along, across] = [physics.beta > 0.0, physics.compressible].map(logical);
        text.group("gyrokinetic_terms", &format!("include_nonlinear = .false.; include_electromagnetic = {along}"), []);
        text.group(
            "electromagnetic",
            &format!("include_apar = {along}; include_bpar = {across}"),
            [("beta", physics.beta)],
        );
        if self.plasma.adiabatic.is_some() {
            let first = &self.plasma.kinetic[0];
            text.group(
                "adiabatic_electron_response",
                "nine = 1.0",
                [("tite", response * first.temperature / first.density)],
            );
        }
        text.group("flow_shear", "g_exbfac = 0.0", [("g_exb", shear)]);
        if physics.collisions.is_some() {
            let rate = self.collision_scale(text) / SQRT_2;
            text.group(
                "dissipation_and_collisions_options",
                "include_collisions = .true.; collision_model = 'fokker-planck'",
                [("vnew_ref", rate)],
            );
            text.group("collisions_fokker_planck", "fieldpart = .true.", []);
            text.lose(self.electron.scattering != 1.0, "Z_eff is that of the species");
        }
        text.group("time_step", "delt = 0.03", []);
        text.group("time_trace_options", "tend = 200.0", []);
        text.group("diagnostics", "write_all_omega = .true.", []);
        text.lose(physics.rotation != 0.0, "the Coriolis drift is left out");
    }

    fn gx(&self, text: &mut Text) {
        let Self { plasma, physics, .. } = self;
        text.line("[Dimensions]\nntheta = 32\nnperiod = 3\nnky = 2\nnkx = 1\nnhermite = 48\nnlaguerre = 16");
        text.put("nspecies", plasma.kinetic.len());
        text.line("[Domain]\nboundary = \"linked\"");
        text.numbers([("y0", self.ky.recip())]);
        text.line("[Physics]\nnonlinear_mode = false");
        text.numbers([
            ("beta", physics.beta),
            ("fapar", f64::from(physics.beta > 0.0)),
            ("fbpar", f64::from(physics.compressible)),
        ]);
        text.line("[Time]\nt_max = 200.0\n[Initialization]\ninit_field = \"density\"\ninit_amp = 1e-10\n[Geometry]\ngeo_option = \"miller\"");
        let [triangularity, shear] = self.shape.triangularity();
        let others =
            [("tri", triangularity), ("tripri", shear / self.shape.radius), ("betaprim", self.line.beta_gradient())];
        text.numbers(self.miller("rhoc Rmaj R_geo qinp shat shift akappa akappri").chain(others));
        text.line("[species]");
        type Value = fn(&Species) -> f64;
        let columns: [(&str, Value); 7] = [
            ("z", |own| own.charge),
            ("mass", |own| own.mass),
            ("dens", |own| own.density),
            ("temp", |own| own.temperature),
            ("fprim", |own| own.density_gradient),
            ("tprim", |own| own.temperature_gradient),
            ("vnewk", |own| own.collision_frequency),
        ];
        columns
            .into_iter()
            .for_each(|(key, value)| text.put(key, format!("{:?}", Vec::from_iter(plasma.kinetic.iter().map(value)))));
        text.put(
            "type",
            format!(
                "{:?}",
                Vec::from_iter(plasma.kinetic.iter().map(|own| if own.charge < 0.0 { "electron" } else { "ion" }))
            ),
        );
        text.put("[Boltzmann]\nadd_Boltzmann_species", plasma.adiabatic.is_some());
        text.line("Boltzmann_type = \"electrons\"");
        text.numbers([("tau_fac", self.electron.screening())]);
        text.line("[Dissipation]\nhypercollisions = true\n[Diagnostics]\nomega = true\nnwrite = 1000");
        text.lose(physics.collisions.is_some(), "the collisions are Dougherty's, at the same rates");
        text.lose(physics.rotates(), "the rotation is left out");
    }
}
