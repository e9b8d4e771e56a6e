//! The figures that overlay the methods' turbulence.

use report::plot::Curve;
use run::records::Records;
use run::summary::Summary;

const RADIUS: &str = "r / L_{ref}_";
const FLUX: &str = "Q / Q_{gB}_";

/// One method's run.
pub struct Stored<'a> {
    pub summary: &'a Summary,
    pub records: &'a Records,
    /// That of the reference surface.
    pub radius: Option<f64>,
}

pub struct Overlay {
    pub name: &'static str,
    pub caption: &'static str,
    pub labels: [&'static str; 2],
    pub logarithmic: [bool; 2],
    /// Gives nothing if the run has no such data.
    pub curve: fn(&Stored) -> Option<Curve>,
}

impl Stored<'_> {
    fn values(&self, name: &str) -> Option<&[f64]> {
        Some(&self.records.variables.get(name)?.values)
    }
}

pub const OVERLAYS: [Overlay; 4] = [
    Overlay {
        name: "heat-flux-profile",
        caption: "The main ion's mean heat flux through each surface. A flux tube has only the reference surface.",
        labels: [RADIUS, FLUX],
        logarithmic: [false; 2],
        curve: |run| {
            if let Some(fluxes) = run.values("mean_heat_flux") {
                return Some(Curve::new("", run.values("radius")?, fluxes.to_vec()));
            }
            let (heat, mut curve) = (run.summary.fluxes.values().next()?.total.heat, Curve::default());
            curve.mark(run.radius?, [Some(heat.mean), Some(heat.error)], run.summary.saturated());
            Some(curve)
        },
    },
    Overlay {
        name: "heat-flux",
        caption: "Its heat flux about the reference surface.",
        labels: ["t (L_{ref}_/v_{ref}_)", FLUX],
        logarithmic: [false; 2],
        curve: |run| {
            let fluxes = run.records.variables.get("heat_flux")?.rows().next()?;
            Some(Curve::new("", run.values("time")?, fluxes.to_vec()))
        },
    },
    Overlay {
        name: "potential-spectrum",
        caption: "The mean square potential in a unit of ky, about the reference surface and without the zonal flows.",
        labels: ["k_{y}_ρ_{ref}_", "d|φ|^{2}^/dk_{y}_ (gyro-Bohm)"],
        logarithmic: [false, true],
        curve: |run| {
            let (ky, powers) = (run.values("ky")?, run.values("potential_spectrum_ky")?);
            let width = ky.get(1)? - ky[0];
            let mut curve = Curve::new("", ky, powers.iter().map(|power| power / width));
            // A filter leaves only rounding above its largest ky.
            let least =
                1e-6 * curve.points.iter().filter(|point| point.0 > 0.0).map(|point| point.1).fold(0.0, f64::max);
            curve.points.retain(|point| point.0 > 0.0 && point.1 > least);
            Some(curve)
        },
    },
    Overlay {
        name: "zonal-flow-profile",
        caption: "The root mean square zonal flow on each surface, over the averaging time.",
        labels: [RADIUS, "v_{E}_ (gyro-Bohm)"],
        logarithmic: [false; 2],
        curve: |run| {
            let (radii, start) = (run.values("radius")?, run.summary.averaging?.start);
            let first = run.values("time")?.partition_point(|&time| time < start);
            let rows: Vec<&[f64]> = run.records.variables.get("zonal_flow")?.rows().skip(first).collect();
            let square = |shell: usize| rows.iter().map(|row| row[shell].powi(2)).sum::<f64>() / rows.len() as f64;
            Some(Curve::new("", radii, (0..radii.len()).map(|shell| square(shell).sqrt())))
        },
    },
];
