//! Benchmarks of the neoclassical solver.

use super::timing::{Figure, REPEATS, figure, performance};
use catalogue::Case;
use neoclassical::monoenergetic::{Monoenergetic, coefficients};
use run::Error;
use std::time::Instant;
use study::Job;

/// ν/v = 0.001 per metre in the example's units, with no E_r and with E_r/v = 0.001 V s/m².
const POINTS: [(&str, [f64; 2]); 2] = [("", [4.981877e-4, 0.0]), (" with E_r", [4.981877e-4, 3.999467e-4])];
/// The Legendre and Fourier modes on which both are within 1% of MONKES's converged coefficients.
const GRID: [usize; 2] = [40, 80];

fn milliseconds<T>(solve: impl Fn() -> Option<T>) -> Result<f64, Error> {
    let time = |_| {
        let start = Instant::now();
        solve().map(|_| 1e3 * start.elapsed().as_secs_f64())
    };
    (0..5 * REPEATS).filter_map(time).reduce(f64::min).ok_or_else(|| Error::failed("the equation is singular"))
}

pub fn surfaces(job: &Job) -> Result<Vec<Figure>, Error> {
    let seconds = |example: &str| performance(job, example, &[]).map(|run| run.step_seconds);
    let tokamak = (0..REPEATS).try_fold(f64::MAX, |best, _| seconds("bootstrap-current").map(|own| own.min(best)))?;
    let mut figures = vec![figure("a tokamak's surface with three species", tokamak, "s")];
    let case = Case::example("ambipolar-field", &[""; 0])?;
    let neoclassical::Setup { surface, settings, .. } = case.problem_as().ok_or_else(|| Error::failed("no surface"))?;
    for (words, point) in POINTS {
        let once = milliseconds(|| coefficients(surface, GRID, point))?;
        let refined = milliseconds(|| Monoenergetic::solve(surface, point, &settings.accuracy))?;
        figures.push(figure(format!("a monoenergetic point of W7-X{words}, on one grid"), once, "ms"));
        figures.push(figure("the same, refined and with its error", refined, "ms"));
    }
    figures.push(figure("a surface of W7-X, with its ambipolar root", seconds("ambipolar-field")?, "s"));
    Ok(figures)
}
