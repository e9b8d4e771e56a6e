//! GX's `[Geometry]`, and the ends of its tube.

use crate::draft::{Draft, Particle, spaced};
use crate::eik;
use crate::input::Input;
use formats::Result;
use std::f64::consts::PI;

/// Every key of the geometry, of which each kind uses some. Those of `gs2_geo` come last.
const KEYS: &str = "nperiod zp z0 rmaj r_geo rhoc qinp shat eps shift akappa akappri tri tripri betaprim \
    beta_prime_input slab const_curv zero_shat zero_shat_threshold drhodpsi kxfac rbzeta geo_file geofile vmec_file \
    vmec_path torflux desired_normalized_toroidal_flux alpha zeta_center npol npol_min which_crossing jtwist_max \
    shift_grad_alpha vmec_surface_option include_shear_variation include_pressure_variation geotype iflux delrho \
    bishop irho isym eqfile s_hat_input p_prime_input invlp_input alpha_input efit_eq dfit_eq gen_eq ppl_eq local_eq \
    idfit_eq chs_eq transp_eq gs2d_eq";
/// The most links, unless `jtwist_max` says otherwise, that GX tries when it cuts a tube to fit its box.
const MOST_LINKS: f64 = 30.0;
/// The samples in each turn between which a cut is sought.
const SAMPLES_IN_TURN: f64 = 512.0;

pub struct Geometry {
    /// Gyrant's B_ref over GX's.
    pub field: f64,
    pub periodic: bool,
    pub constant_curvature: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Boundary {
    Linked,
    Periodic,
    // A stellarator's tube is cut where ∇x·∇y, the radial drift, or the misfit of the box's shape is zero.
    ExactPeriodic,
    ContinuousDrifts,
    FixAspect,
}

pub fn convert(input: &mut Input, draft: &mut Draft, species: &[Particle], beta: f64) -> Result<Geometry> {
    let boundaries = [
        ("linked", Boundary::Linked),
        ("periodic|forced periodic", Boundary::Periodic),
        ("exact periodic", Boundary::ExactPeriodic),
        ("continuous drifts", Boundary::ContinuousDrifts),
        ("fix aspect", Boundary::FixAspect),
    ];
    let (boundary, option) = (input.choice("boundary", &boundaries)?, input.word("geo_option", "none"));
    // `igeo` is the old way to name the kind.
    let option = match (input.or("igeo", -1.0)?, option.as_str()) {
        (_, "slab" | "const-curv") => &option,
        (0.0, _) => "s-alpha",
        (1.0, "none") => "eik",
        _ => &option,
    };
    let mut geometry = Geometry { field: 1.0, periodic: false, constant_curvature: false };
    let turns = 2.0 * f64::from(input.count("nperiod", Some(1), 512)?) - 1.0;
    match option {
        "vmec" | "pyvmec" | "vmec_c" => vmec(input, draft, option == "vmec_c", boundary)?,
        "eik" if !stands_for_file(input, draft) => eik::convert(input, draft, "geo_file geofile", "eik.out")?,
        "miller" | "eik" => {
            geometry.field = miller(input, draft)?;
            draft.set("geometry.poloidal_turns", turns);
        }
        _ => {
            if !["s-alpha", "slab", "const-curv"].contains(&option) {
                input.lose("geo_option igeo", "only slab, s-α, Miller, VMEC and `eik` geometry are converted");
            }
            if option == "slab" || input.flag("slab", false)? {
                let shear = if input.flag("zero_shat", false)? { 0.0 } else { shear(input, Some(0.8))? };
                draft.slab(input.positive("z0")?.unwrap_or(1.0), shear);
            } else {
                s_alpha(input, draft, species, beta)?;
                geometry.constant_curvature = option == "const-curv" || input.flag("const_curv", false)?;
            }
            draft.set("geometry.poloidal_turns", input.or("zp", turns)?);
        }
    }
    let tube = draft.tube()?;
    geometry.periodic = tube.is_shearless() || [Boundary::Periodic, Boundary::ExactPeriodic].contains(&boundary);
    // A box whose ends need no shift is periodic in Gyrant too.
    let joined = boundary == Boundary::ExactPeriodic
        && input.flag("physics.nonlinear_mode nonlinear_mode", false)?
        && tube.end_shift().is_some_and(|shift| shift < 1e-9);
    if geometry.periodic && !tube.is_shearless() && !joined {
        input.lose("boundary", "only a tube with no shear has periodic ends");
    }
    input.numerical("isaxisym usenc out_path file_tag verbose");
    input.inactive(KEYS);
    Ok(geometry)
}

/// Whether the `eik` file is missing, but the input has the keys from which GX's Miller module makes it.
fn stands_for_file(input: &mut Input, draft: &mut Draft) -> bool {
    let path =
        draft.path(&Some(input.text("geo_file geofile")).filter(|file| !file.is_empty()).unwrap_or("eik.out".into()));
    let stands =
        !path.is_file() && ["rhoc", "rmaj", "r_geo", "qinp", "shat", "akappa", "tri"].iter().all(|key| input.has(key));
    if stands {
        draft.note(format!("{} is not there, so the surface is the Miller one from which GX makes it", path.display()));
    }
    stands
}

/// GX takes a weak shear for none, and then joins the ends of the tube.
fn shear(input: &mut Input, default: Option<f64>) -> Result<f64> {
    let shear = default.map_or(input.number("shat"), |default| input.or("shat", default))?;
    Ok(if shear.abs() < input.or("zero_shat_threshold", 1e-5)? { 0.0 } else { shear })
}

fn s_alpha(input: &mut Input, draft: &mut Draft, species: &[Particle], beta: f64) -> Result<()> {
    let [major, safety_factor, ripple, alpha] =
        input.each([("rmaj", 1.0), ("qinp", 1.4), ("eps", 0.167), ("shift", 0.0)])?;
    draft.surface("s-alpha", [major, major * ripple, safety_factor, shear(input, Some(0.8))?]);
    // A negative `shift` asks for the species' own gradient, which GX sums without their densities.
    let last = species[species.len() - 1].temperature;
    let own: f64 = species.iter().map(|s| s.temperature / last * (s.temperature_gradient + s.density_gradient)).sum();
    let drop = if alpha < 0.0 { beta * own } else { alpha / (safety_factor.powi(2) * major) };
    draft.set_nonzero("geometry.beta_gradient", -drop);
    Ok(())
}

/// Its Miller module has no defaults. A shape that is left out is taken for a circle's.
fn miller(input: &mut Input, draft: &mut Draft) -> Result<f64> {
    let (major, radius) = (input.number("rmaj")?, input.number("rhoc")?);
    draft.surface("miller", [major, radius, input.number("qinp")?, shear(input, None)?]);
    let [elongation, by_elongation, triangularity, by_triangularity, shift] =
        input.each([("akappa", 1.0), ("akappri", 0.0), ("tri", 0.0), ("tripri", 0.0), ("shift", 0.0)])?;
    draft.shape([elongation, radius * by_elongation / elongation, triangularity, radius * by_triangularity, shift]);
    let field = input.or("r_geo", major)? / major;
    draft.set_nonzero("geometry.beta_gradient", input.or("betaprim beta_prime_input", 0.0)? / field.powi(2));
    Ok(field)
}

/// `compiled` is whether the C++ module reads the file, and not the Python one.
fn vmec(input: &mut Input, draft: &mut Draft, compiled: bool, boundary: Boundary) -> Result<()> {
    let file = if compiled { input.text("vmec_path") } else { String::new() } + &input.text("vmec_file");
    if file.is_empty() {
        return Err(input.fault("vmec_file", "is missing; the file may have been cut short"));
    }
    let mut flux = input.or("torflux desired_normalized_toroidal_flux", 0.25)?;
    if compiled && let mesh @ 1.. = input.count("vmec_surface_option", Some(0), 2)? {
        match draft.nearest_vmec_surface(&file, flux, mesh) {
            Some(nearest) => flux = nearest,
            None => {
                input.lose("vmec_surface_option", "the surface of VMEC's mesh is not known without the equilibrium")
            }
        }
    }
    // The middle of the tube is at θ = 0, and `alpha` wins over `zeta_center` in placing it.
    let label = input.optional("alpha")?;
    let centre = if label.is_some() { None } else { input.optional("zeta_center")?.filter(|&angle| angle != 0.0) };
    if draft.vmec(&file, flux, label, centre).is_none() && centre.is_some() {
        input.lose("zeta_center", "the field line through it is not known without the equilibrium");
    }
    if centre.is_some() || label.is_some_and(|label| label != 0.0) {
        input.expect("shift_grad_alpha", "true", "the shear is counted from the middle of the tube");
    }
    input.expect("include_shear_variation include_pressure_variation", "false", "VMEC's profiles cannot be varied");

    let least = input.optional("npol_min")?;
    let most = least.map_or(input.or("npol", 1.0)?, |least| 2.0 * least);
    let turns = match boundary {
        Boundary::Linked | Boundary::Periodic => most,
        _ => cut(input, draft, boundary, least, most)?.unwrap_or_else(|| {
            draft.note("GX cuts the tube to suit its `boundary`; without the equilibrium, its length is left uncut");
            least.unwrap_or(most)
        }),
    };
    draft.set("geometry.poloidal_turns", turns);
    Ok(())
}

/// The length, in turns, to which GX cuts a tube of `most` turns: by default the longest that suits the boundary, or
/// the shortest beyond `least`.
fn cut(input: &mut Input, draft: &Draft, boundary: Boundary, least: Option<f64>, most: f64) -> Result<Option<f64>> {
    let Some(line) = draft.tube()?.line else { return Ok(None) };
    if !(0.0..=100.0).contains(&most) {
        return Err(input.fault("npol_min npol", "is past the limit of 100 turns for a tube that is cut"));
    }
    let length = input.or("y0", 10.0)?;
    let aspect = input.or("x0", length)? / length;
    let misfit = |turns: f64| {
        let metric = line.metric(PI * turns);
        match boundary {
            Boundary::ExactPeriodic => metric.perpendicular[1],
            Boundary::ContinuousDrifts => metric.gradient_drift[0],
            // This is zero wherever the box has a whole number of links.
            _ => (PI * aspect * line.end_shift(turns)).sin(),
        }
    };
    let allowed = match input.optional("jtwist")? {
        Some(links) => links.abs()..=links.abs(),
        None => 1.0..=input.or("jtwist_max", MOST_LINKS)?,
    };
    let lengths = spaced(least.unwrap_or(1e-3), most, 2 + (SAMPLES_IN_TURN * most) as u32);
    let misfits: Vec<f64> = lengths.iter().map(|&turns| misfit(turns)).collect();
    let crossed = (1..lengths.len()).filter(|&n| misfits[n - 1] * misfits[n] < 0.0);
    let cuts: Vec<f64> = crossed
        .map(|n| numerics::splines::root(misfit, [lengths[n - 1], lengths[n]]))
        .filter(|&turns| {
            boundary != Boundary::FixAspect || allowed.contains(&(aspect * line.end_shift(turns)).abs().round())
        })
        .collect();
    // Without `npol_min`, GX's list starts at the far end on the other side, and so mirrors this one.
    let place = input.or("which_crossing", if least.is_some() { 0.0 } else { -1.0 })?;
    let chosen = match (place < 0.0, least) {
        (true, _) => cuts.iter().nth_back((-place - 1.0) as usize),
        (false, None) => cuts.iter().nth_back(place as usize),
        (false, Some(_)) => cuts.get(place as usize),
    };
    chosen.copied().map(Some).ok_or_else(|| input.fault("boundary", "finds no place at which to cut this tube"))
}
