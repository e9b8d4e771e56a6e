//! stella's Miller and VMEC geometry.

use super::version::Version;
use crate::draft::Draft;
use crate::gs2;
use crate::input::Input;
use formats::Result;

/// Every key of the geometry, of which each kind uses some.
const KEYS: &str = "rhoc rmaj rgeo qinp shat shift kappa kapprim tri triprim betaprim betadbprim d2qdr2 d2psidr2 \
    vmec_filename torflux alpha0 zeta_center nfield_periods surface_option rectangular_cross_section \
    gradpar_zeta_prefac geo_file geometry_file";

/// Returns Gyrant's B_ref over stella's.
pub fn convert(input: &mut Input, draft: &mut Draft, version: Version) -> Result<f64> {
    input.expect("overwrite_* set_bmag_const", "false", "the geometry cannot be replaced in parts");
    let names = "geometry_option geo_option";
    let field = if input.word(names, "miller") == "vmec" {
        vmec(input, draft).map(|()| 1.0)?
    } else {
        input.expect(names, "default|local|miller", "only Miller and VMEC geometry are converted");
        miller(input, draft, version)?
    };
    input.inactive(KEYS);
    Ok(field)
}

fn miller(input: &mut Input, draft: &mut Draft, version: Version) -> Result<f64> {
    let (usual_major, usual_shear) = if version == Version::Before0_8 { (3.0, 0.8) } else { (2.77778, 0.796) };
    if version == Version::Before0_8 && !["rmaj", "rgeo", "shat"].iter().all(|key| input.has(key)) {
        draft.note(
            "the groups are those of stella before 0.8, where `rmaj` and `rgeo` default to 3 and `shat` to 0.8; \
             version 0.8 would take 2.77778 and 0.796",
        );
    }
    let surface = input.each([("rmaj", usual_major), ("rhoc", 0.5), ("qinp", 1.4), ("shat", usual_shear)])?;
    draft.surface("miller", surface);
    gs2::shape(input, draft, surface[1], ["kappa", "kapprim", "tri", "triprim"])?;
    let field = input.or("rgeo", usual_major)? / surface[0];
    // Its betaprim is −(4π/B²) dp/dr.
    draft.set_nonzero("geometry.beta_gradient", -2.0 * input.or("betaprim", 0.0)? / field.powi(2));
    draft.set("geometry.poloidal_turns", 2.0 * f64::from(input.count("nperiod", Some(1), 512)?) - 1.0);
    Ok(field)
}

fn vmec(input: &mut Input, draft: &mut Draft) -> Result<()> {
    let file = Some(input.text("vmec_filename")).filter(|file| !file.is_empty());
    let file = file.unwrap_or("wout_w7x_standardconfig.nc".into());
    let [mut flux, label, centre] = input.each([("torflux", 0.635_416_7), ("alpha0", 0.0), ("zeta_center", 0.0)])?;
    if let mesh @ 1.. = input.count("surface_option", Some(0), 2)? {
        match draft.nearest_vmec_surface(&file, flux, mesh) {
            Some(nearest) => flux = nearest,
            None => input.lose("surface_option", "the surface of VMEC's mesh is not known without the equilibrium"),
        }
    }
    let periods = draft.vmec(&file, flux, Some(label), Some(centre));
    match input.positive("nfield_periods")?.or(periods.map(|periods| periods as f64)) {
        Some(periods) => draft.set("geometry.field_periods", periods),
        None => input.lose("nfield_periods", "the periods in one toroidal turn are not known without the equilibrium"),
    }
    // Versions before 0.8 lack this key, and count from the middle.
    let middle = !input.has_group("geometry_* parameters_*");
    if centre != 0.0 && !input.flag("rectangular_cross_section", middle)? {
        input.lose("zeta_center", "the shear is counted from the tube's middle, as with `rectangular_cross_section`");
    }
    input.expect("nperiod", "1", "the tube's length is `nfield_periods` alone");
    input.expect("gradpar_zeta_prefac", "1", "terms cannot be scaled");
    Ok(())
}
