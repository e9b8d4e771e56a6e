//! A comparison's tables, and its methods overlaid.

use super::differences::{Difference, label, readings};
use super::method::{Method, Run};
use super::turbulence::{OVERLAYS, Stored};
use catalogue::Case;
use indexmap::IndexMap;
use plasma::GeometryKind;
use report::plot::{Curve, Drawn, Lines};
use report::{Page, Table, number, uncertain};
use run::records::Records;
use run::summary::{Mode, ModeStatus};
use run::{Error, Key};
use std::f64::consts::{PI, TAU};

const FIGURES: [&str; 6] =
    ["growth-rate", "frequency", "growth-rate-by-size", "frequency-by-size", "radial-envelope", "poloidal-envelope"];
const RADIUS: Key<f64> = Key::named("geometry.radius");
/// Each holds a wavelength or more of a mode with n = 10.
const SECTORS: usize = 15;

type Quantity = (&'static str, fn(&Mode) -> [Option<f64>; 2]);
const QUANTITIES: [Quantity; 2] = [
    ("γ (v_{ref}_/L_{ref}_)", |mode| [mode.growth_rate, mode.growth_rate_error]),
    ("ω (v_{ref}_/L_{ref}_)", |mode| [mode.frequency, mode.frequency_error]),
];

pub fn file_names() -> Vec<String> {
    FIGURES.into_iter().chain(OVERLAYS.map(|own| own.name)).map(|name| format!("plots/{name}.svg")).collect()
}

fn modes(run: &Run) -> impl Iterator<Item = &Mode> {
    run.attempt.result.iter().flat_map(|summary| &summary.modes).filter(|mode| mode.rank <= 1)
}

/// One for each method, through these modes at these abscissae.
fn curves<'a>(points: impl Iterator<Item = (&'static str, f64, &'a Mode)>, (_, read): Quantity) -> Vec<Curve> {
    let (mut curves, mut points) = (IndexMap::<&str, Curve>::new(), Vec::from_iter(points));
    points.sort_by(|a, b| a.1.total_cmp(&b.1));
    points.sort_by_cached_key(|point| Method::all().iter().position(|method| method.name == point.0));
    for (method, x, mode) in points {
        let curve = curves.entry(method).or_insert_with(|| Curve::new(method, &[], []));
        curve.mark(x, read(mode), mode.status == ModeStatus::Converged);
    }
    curves.into_values().collect()
}

/// The root mean square of φ in sectors of the poloidal plane. For a flux tube that is the sum over its turns.
fn poloidal_envelope(records: &Records, mode: usize) -> Option<Vec<f64>> {
    let (values, mut sums) = (|name: &str| records.variables.get(name), [[0.0; 2]; SECTORS]);
    let mut add = |angle: f64, square: f64| {
        let [sum, count] = &mut sums[((angle + PI).rem_euclid(TAU) / TAU * SECTORS as f64) as usize % SECTORS];
        (*sum, *count) = if (angle + square).is_finite() { (*sum + square, *count + 1.0) } else { (*sum, *count) };
    };
    if let Some(picture) = values("cross_section") {
        let (across, up) = (&values("major_radius")?.values, &values("height")?.values);
        let pixels = picture.values.chunks(across.len() * up.len()).nth(mode)?;
        for (index, value) in pixels.iter().enumerate() {
            add(up[index % up.len()].atan2(across[index / up.len()] - across[across.len() / 2]), value * value);
        }
    } else {
        let row = |name: &str| values(name)?.rows().nth(mode);
        let parts = row("eigenfunction_real")?.iter().zip(row("eigenfunction_imaginary")?);
        row("theta")?.iter().zip(parts).for_each(|(&theta, (re, im))| add(theta, re * re + im * im));
    }
    let means = sums.map(|[sum, count]| (sum / count).sqrt());
    let peak = means.into_iter().fold(0.0, f64::max);
    Some(means.map(|mean| mean / peak).into())
}

fn tables(runs: &[Run], differences: &[Difference]) -> Vec<Table> {
    let size = |rho_star: Option<f64>| rho_star.map_or("–".into(), number);
    let state = |settled: bool| if settled { "yes" } else { "no" }.to_string();
    let answers = runs.iter().flat_map(|run| {
        run.attempt.result.iter().flat_map(readings).map(move |own| {
            let (quantity, value) = (own.quantity.replace('_', " "), uncertain(own.value, own.error));
            vec![size(run.rho_star), own.subject, quantity, run.method.into(), value, state(own.settled)]
        })
    });
    let mut answers: Vec<_> = answers.collect();
    let first: Vec<_> = answers.iter().map(|row| row[..3].to_vec()).collect();
    answers.sort_by_cached_key(|row| first.iter().position(|own| *own == row[..3]));
    let differences = differences.iter().map(|own| {
        vec![
            size(own.rho_star),
            own.subject.clone(),
            own.quantity.replace('_', " "),
            format!("{} less {}", own.methods[1], own.methods[0]),
            format!("{:+.1}%", 100.0 * own.relative),
            own.errors.map_or("–".into(), |errors| format!("{errors:.1}")),
        ]
    });
    vec![
        Table::new(&["ρ*", "of", "quantity", "method", "value", "settled"], answers),
        Table::new(&["ρ*", "of", "quantity", "methods", "difference", "in error bars"], differences),
    ]
}

pub fn page(
    case: &Case,
    runs: &[Run],
    differences: &[Difference],
    arrays: &dyn Fn(&Run) -> Option<Records>,
) -> Drawn<Page> {
    let mut page = Page {
        title: case.title().into(),
        introduction: "One plasma by each method, with its own folder and report under points/. A global mode's error bar \
                       shows how well it has settled, and leaves out its mesh and noise. A flux tube is the limit of small ρ*."
            .into(),
        tables: tables(runs, differences),
        ..Page::default()
    };
    for run in runs {
        let place = run.keys.join(", ");
        page.warnings.extend(run.attempt.warnings.iter().map(|warning| format!("with {place}, {warning}")));
        if let Err(error @ (Error::Failed(_) | Error::Refused(_))) = &run.attempt.result {
            page.warnings.push(format!("the run with {place} failed: {error}"));
        }
        let stable = modes(run).filter(|mode| mode.status == ModeStatus::Stable && mode.growth_rate.is_none());
        page.warnings
            .extend(stable.map(|mode| format!("with {place}, {} is stable, and is not compared", label(mode))));
    }
    let mut plot = |index: usize, caption: &str, labels: [&str; 2], curves: Vec<Curve>| -> Drawn<()> {
        let logarithmic = index.checked_sub(FIGURES.len()).map_or([false; 2], |own| OVERLAYS[own].logarithmic);
        if curves.iter().flat_map(|curve| &curve.points).any(|point| point.1.is_finite()) {
            let svg = Lines { labels, curves, logarithmic, ..Lines::default() }.svg()?;
            page.figures.push((file_names().remove(index), caption.into(), svg));
        }
        Ok(())
    };
    // The largest plasma, and its first method's fastest mode.
    let smallest = runs.iter().filter_map(|run| run.rho_star).reduce(f64::min);
    let largest = || runs.iter().filter(|run| run.rho_star == smallest && run.attempt.result.is_ok());
    let rates = largest().take(1).flat_map(modes).map(|mode| mode.growth_rate.unwrap_or(f64::MIN));
    let fastest = rates.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |fastest| fastest.0);
    for (index, quantity) in QUANTITIES.into_iter().enumerate() {
        let spectrum = largest().flat_map(|run| modes(run).map(|mode| (run.method, mode.ky, mode)));
        let caption = "Against ky, at the least ρ*. Open markers have not converged.";
        plot(index, caption, ["k_{y}_ρ_{ref}_", quantity.0], curves(spectrum, quantity))?;
        let sized = runs.iter().filter(|_| runs.iter().any(|run| run.size > 0));
        let sized = sized.filter_map(|run| Some((run.method, run.rho_star?, modes(run).nth(fastest)?)));
        plot(2 + index, "The fastest mode against ρ*, at nearly one ky.", ["ρ*", quantity.0], curves(sized, quantity))?;
    }
    let stored: Vec<_> = largest().filter_map(|run| Some((run.method, arrays(run)?))).collect();
    let radial = stored.iter().filter_map(|(name, records)| {
        let envelope = records.variables.get("mode_envelope")?.rows().nth(fastest)?;
        Some(Curve::new(*name, &records.variables.get("radius")?.values, envelope.to_vec()))
    });
    plot(4, "Its root mean square potential on each surface.", ["r / L_{ref}_", "|φ| / largest"], radial.collect())?;
    for (overlay, index) in OVERLAYS.iter().zip(FIGURES.len()..) {
        let curves = stored.iter().filter_map(|(name, records)| {
            let summary = largest().find(|run| run.method == *name)?.attempt.summary()?;
            let run = summary.averaging.map(|_| Stored { summary, records, radius: case.keys.get(&RADIUS) })?;
            Some(Curve { label: (*name).into(), ..(overlay.curve)(&run)? })
        });
        plot(index, overlay.caption, overlay.labels, curves.collect())?;
    }
    // Only on circles do all the methods have one poloidal angle.
    let circles = matches!(case.geometry_kind(), Some(GeometryKind::Circular | GeometryKind::SAlpha));
    let angles = Vec::from_iter((0..SECTORS).map(|sector| (2 * sector + 1) as f64 / SECTORS as f64 - 1.0));
    let poloidal = stored.iter().filter(|_| circles && runs.iter().flat_map(modes).next().is_some()).filter_map(
        |(name, records)| {
            let mut curve = Curve::new(*name, &angles, poloidal_envelope(records, fastest)?);
            curve.points.retain(|point| point.1.is_finite());
            Some(curve)
        },
    );
    plot(
        5,
        "The same around the poloidal plane, from the outboard side. A global mode's phase adds some ripple.",
        ["θ/π", "|φ| / largest"],
        poloidal.collect(),
    )?;
    Ok(page)
}
