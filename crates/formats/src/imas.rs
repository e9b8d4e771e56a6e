//! The `equilibrium` and `core_profiles` structures of IMAS, in the netCDF that IMAS-Python writes.
//!
//! Each is a group, with a group for each occurrence. A variable's first axes count the arrays of structures that it lies in,
//! and short rows are padded. Versions 3 and 4 of the data dictionary are read. φ runs anticlockwise from above.

use crate::curves::{Curve, Heat, Ion, Label, MAX_IONS, MAX_POINTS, Profiles};
use crate::geqdsk::{Geqdsk, MAX_GRID};
use crate::hdf::Hdf;
use crate::{FormatError, Result};

/// One time of one structure.
struct Slice<'a> {
    file: &'a Hdf,
    /// What its variables' names begin with.
    prefix: String,
    index: usize,
}

impl<'a> Slice<'a> {
    /// The one that is nearest to `time`, which a file of several must be given.
    fn new(file: &'a Hdf, structure: &str, slices: &str, time: Option<f64>) -> Result<Self> {
        if !file.has_group(&format!("{structure}/0")) {
            return Err(FormatError::whole(format!("it has no `{structure}`")));
        }
        let prefix = format!("{structure}/0/{slices}.");
        let times = file.array(&format!("{structure}/0/time")).or_else(|_| file.array(&format!("{prefix}time")));
        let times = times.map_or(vec![f64::NAN], |own| own.values);
        let (first, last) = (times[0], times[times.len() - 1]);
        let span = format!("its `{structure}` has {} time(s), from {first} to {last} s", times.len());
        let index = match time {
            None if times.len() == 1 => 0,
            None => return Err(FormatError::whole(format!("{span}; choose one with `geometry.time`"))),
            Some(time) if time < first - 0.05 * first.abs() || time > last + 0.05 * last.abs() => {
                return Err(FormatError::whole(format!("{span}, and none near {time} s")));
            }
            Some(time) => (0..times.len())
                .min_by(|&a, &b| (times[a] - time).abs().total_cmp(&(times[b] - time).abs()))
                .unwrap_or(0),
        };
        Ok(Self { file, prefix, index })
    }

    /// A variable's shape, and its values at these further indices.
    fn padded(&self, name: &str, indices: &[usize]) -> Result<(Vec<usize>, Vec<f64>)> {
        let array = self.file.array(&format!("{}{name}", self.prefix))?;
        let part = array.part(&[&[self.index], indices].concat()).map(<[f64]>::to_vec);
        Ok((array.shape, part.ok_or_else(|| FormatError::whole(format!("`{name}` has too few rows")))?))
    }

    /// The same without the padding, unless there is nothing else.
    fn row(&self, name: &str, indices: &[usize]) -> Result<Vec<f64>> {
        let (_, mut values) = self.padded(name, indices)?;
        while values.pop_if(|value| value.is_nan()).is_some() {}
        if values.is_empty() { Err(FormatError::whole(format!("`{name}` is empty at this time"))) } else { Ok(values) }
    }

    fn number(&self, name: &str, indices: &[usize]) -> Result<f64> {
        Ok(self.row(name, indices)?[0])
    }
}

fn rises(values: &[f64], most: usize) -> bool {
    (4..=most).contains(&values.len()) && values.is_sorted_by(|a, b| a < b)
}

pub fn equilibrium(bytes: &[u8], time: Option<f64>) -> Result<Geqdsk> {
    let file = Hdf::open(bytes)?;
    let slice = Slice::new(&file, "equilibrium", "time_slice", time)?;
    let kinds = slice.row("profiles_2d.grid_type.index", &[]).unwrap_or(vec![1.0]);
    let map = kinds.iter().position(|&kind| kind == 1.0);
    let map = map.ok_or_else(|| FormatError::whole("its `profiles_2d` has no rectangular grid in R and Z"))?;
    let (major, height) = (slice.row("profiles_2d.grid.dim1", &[map])?, slice.row("profiles_2d.grid.dim2", &[map])?);
    let (shape, flux) = slice.padded("profiles_2d.psi", &[map])?;
    let fits = matches!(shape[..], [_, _, columns, rows] if columns >= major.len() && rows >= height.len());
    if !(fits && rises(&major, MAX_GRID) && rises(&height, MAX_GRID)) {
        return Err(FormatError::whole(format!(
            "its grid must rise through 4 to {MAX_GRID} points each way, and fit `psi`"
        )));
    }
    let levels = slice.row("profiles_1d.psi", &[])?;
    let global = |name: &str| slice.number(&format!("global_quantities.{name}"), &[]);
    let range = [
        global("psi_axis").or_else(|_| global("psi_magnetic_axis")).unwrap_or(levels[0]),
        global("psi_boundary").unwrap_or(levels[levels.len() - 1]),
    ];
    let nodes: Vec<f64> = levels.iter().map(|level| (level - range[0]) / (range[1] - range[0])).collect();
    if !rises(&nodes, MAX_POINTS) {
        return Err(FormatError::whole(
            "its `profiles_1d.psi` must run from the axis outwards, through at least four points",
        ));
    }
    let profile = |name: &str| {
        let values = slice.row(&format!("profiles_1d.{name}"), &[])?;
        let whole = values.len() == nodes.len() && values.iter().all(|value| value.is_finite());
        whole.then_some(values).ok_or_else(|| FormatError::whole(format!("its `profiles_1d.{name}` lacks some values")))
    };
    let [across, up] = ["r", "z"].map(|axis| slice.row(&format!("boundary.outline.{axis}"), &[]).unwrap_or_default());
    Ok(Geqdsk {
        flux: (0..height.len() * major.len()).map(|at| flux[at % major.len() * shape[3] + at / major.len()]).collect(),
        axis: [global("magnetic_axis.r")?, global("magnetic_axis.z")?],
        flux_ranges: [range; 2],
        current: global("ip").unwrap_or(0.0),
        toroidal_field: profile("f")?,
        pressure: profile("pressure")?,
        safety_factor: profile("q").unwrap_or(vec![0.0; nodes.len()]),
        boundary: across.into_iter().zip(up).map(Into::into).collect(),
        nodes,
        major,
        height,
    })
}

/// The sign of the plasma current, from either structure.
fn current_sign(file: &Hdf, slice: &Slice, time: Option<f64>) -> Option<f64> {
    let own = || Some(*file.array("core_profiles/0/global_quantities.ip").ok()?.values.get(slice.index)?);
    let other = || Slice::new(file, "equilibrium", "time_slice", time).ok()?.number("global_quantities.ip", &[]).ok();
    own().filter(|current| current.is_normal()).or_else(other).map(f64::signum)
}

pub fn profiles(bytes: &[u8], time: Option<f64>) -> Result<Profiles> {
    let file = Hdf::open(bytes)?;
    let slice = Slice::new(&file, "core_profiles", "profiles_1d", time)?;
    let (label, grid) = match slice.row("grid.rho_pol_norm", &[]) {
        Ok(roots) => (Label::PoloidalFlux, roots.iter().map(|root| root * root).collect()),
        Err(_) => (Label::RhoToroidal, slice.row("grid.rho_tor_norm", &[])?),
    };
    if !rises(&grid, MAX_POINTS) {
        return Err(FormatError::whole("its radial grid must rise through at least four points"));
    }
    let curve = |name: &str, indices: &[usize]| {
        let mut values = slice.row(name, indices)?;
        values.resize(grid.len(), f64::NAN);
        let curve = Curve { flux: grid.clone(), values };
        if curve.is_blank() { Err(FormatError::whole(format!("`{name}` is zero throughout"))) } else { Ok(curve) }
    };
    let combined = |a: &Curve, b: &Curve, value: &dyn Fn(f64, f64) -> f64| Curve {
        flux: grid.clone(),
        values: a.values.iter().zip(&b.values).map(|(&a, &b)| value(a, b)).collect(),
    };
    let (charges, mut ions, mut notes) = (slice.row("ion.z_ion", &[])?, Vec::new(), Vec::new());
    for (index, &charge) in charges.iter().enumerate().take(MAX_IONS + 1) {
        let (at, counts) = (&[index], slice.row("ion.element.atoms_n", &[index]).unwrap_or_default());
        let atoms = slice.row("ion.element.a", at)?.into_iter().zip(counts.into_iter().chain(std::iter::repeat(1.0)));
        let charge_and_mass = Some([charge, atoms.map(|(mass, count)| mass * count.max(1.0)).sum()]);
        let fast = curve("ion.density_fast", at).ok();
        let less_fast = |whole: Curve| fast.as_ref().map(|fast| combined(&whole, fast, &|a, b| a - b)).unwrap_or(whole);
        if let Ok(mut density) = curve("ion.density_thermal", at).or_else(|_| curve("ion.density", at).map(less_fast)) {
            let varies = |local: &Curve| local.values.iter().any(|local| (local / charge - 1.0).abs() > 1e-3);
            if let Some(local) = curve("ion.z_ion_1d", at).ok().filter(varies) {
                density = combined(&density, &local, &|density, local| density * local / charge);
                notes.push(format!(
                    "the ion of mean charge {charge:.1} has that everywhere, and a density that keeps Zn"
                ));
            }
            let heat =
                Heat::Temperature(curve("ion.temperature", at).or_else(|_| curve("t_i_average", &[]))?.times(1e-3));
            ions.push(Ion { charge_and_mass, fast: false, density: Some(density), heat });
        }
        let pressures = ["perpendicular", "parallel"].map(|way| curve(&format!("ion.pressure_fast_{way}"), at));
        match (fast, pressures) {
            (Some(density), [Ok(across), Ok(along)]) => {
                let heat = Heat::Pressure(combined(&across, &along, &|across, along| (2.0 * across + along) / 3.0));
                ions.push(Ion { charge_and_mass, fast: true, density: Some(density), heat });
            }
            (Some(_), _) => {
                notes.push(format!("the fast ions of charge {charge:.1} have no pressure, and are left out"))
            }
            (None, _) => {}
        }
    }
    let amount = |ion: &Ion| ion.density.iter().flat_map(|own| &own.values).filter(|own| own.is_finite()).sum::<f64>();
    let most = ions.iter().filter(|ion| !ion.fast).map(amount).fold(0.0, f64::max);
    let main = ions.iter().position(|ion| !ion.fast && amount(ion) > 0.5 * most).filter(|_| ions.len() <= MAX_IONS);
    let main =
        main.ok_or_else(|| FormatError::whole(format!("it must have from 1 to {MAX_IONS} ions with a density")))?;
    let rotation = [("rotation_frequency_tor_sonic", &[][..]), ("ion.rotation_frequency_tor", &[0])];
    let rotation = rotation.into_iter().find_map(|(name, at)| {
        let (own, unknown) = (curve(name, at).ok()?, || FormatError::whole("the file lacks the plasma current's sign"));
        Some((name.into(), current_sign(&file, &slice, time).map(|sign| own.times(sign)).ok_or_else(unknown)))
    });
    // Codes that write these files do not always keep them neutral.
    ions[..=main].rotate_right(1);
    ions[0].density = None;
    Ok(Profiles {
        label,
        rotation,
        notes,
        ..Profiles::new(
            curve("electrons.density_thermal", &[]).or_else(|_| curve("electrons.density", &[]))?,
            curve("electrons.temperature", &[])?.times(1e-3),
            ions,
        )
    })
}
