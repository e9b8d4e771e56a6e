//! Benchmarks of the neoclassical solver, with its refinement and its error estimate.

use super::timing::{Figure, REPEATS, figure, performance};
use run::Error;
use study::Job;

/// Without the effective ripple, which a run adds. ν/v is 0.001 per metre, and E_r/v is 0 or 0.001 V s/m².
fn monoenergetic(field: f64) -> Result<f64, Error> {
    let case = catalogue::Case::example("ambipolar-field", &[""; 0])?;
    let setup: &neoclassical::Setup =
        case.problem_as().ok_or_else(|| Error::failed("the example is not neoclassical"))?;
    let time = |_| {
        let start = std::time::Instant::now();
        neoclassical::monoenergetic::Monoenergetic::solve(
            &setup.surface,
            [4.981877e-4, field],
            &setup.settings.accuracy,
        )
        .map(|_| start.elapsed().as_secs_f64())
    };
    (0..REPEATS).filter_map(time).reduce(f64::min).ok_or_else(|| Error::failed("the equation is singular"))
}

pub fn surfaces(job: &Job) -> Result<Vec<Figure>, Error> {
    let seconds = |example: &str| performance(job, example, &[]).map(|run| run.step_seconds);
    let tokamak = (0..REPEATS).try_fold(f64::MAX, |best, _| seconds("bootstrap-current").map(|own| own.min(best)))?;
    Ok(vec![
        figure("a tokamak's surface with three species", tokamak, "s"),
        figure("a monoenergetic point of W7-X", monoenergetic(0.0)?, "s"),
        figure("the same with an electric field", monoenergetic(3.999467e-4)?, "s"),
        figure("a surface of W7-X, with its ambipolar root", seconds("ambipolar-field")?, "s"),
    ])
}
