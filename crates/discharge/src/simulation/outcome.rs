//! What a discharge has found so far, and the doubts about it.

use super::state::{Discharge, Tallies};
use crate::control;
use crate::diagnostics::ratio;
use crate::diagnostics::results::Results;
use crate::dielectric::Dielectric;
use crate::engine;
use crate::summary::DISCHARGE;
use gas::ELECTRON;
use run::Outcome;
use run::records::Records;
use run::summary::{Averaging, Performance, Summary};

impl Discharge {
    fn doubts(&self, summary: &Summary) -> Vec<String> {
        let (model, Tallies { schedule, logs, .. }) = (&self.engine.model, &self.tallies);
        let mut doubts = model.chemistry.beyond_tables(&self.engine.state.fastest);
        let residual = summary.get(DISCHARGE).map_or(0.0, |discharge| discharge.power.residual.abs());
        let steady = summary.averaging.is_some_and(|window| window.saturated);
        if !steady && !model.numerics.periodic {
            doubts.push(
                "the run is too short to show a steady state; with no `time.end` or `time.steps` it goes on to one"
                    .into(),
            );
        } else if residual > 0.05 && !model.numerics.periodic {
            let remedy = "raise `discharge.particles_per_cell`, or shorten the step";
            doubts.push(format!("the power balance errs by {:.0}%: {remedy}", 100.0 * residual));
        }
        doubts.extend(self.tallies.refinement.doubt(&self.engine, &self.tallies.conditions, steady));
        if let Some(discharge) = summary.get(DISCHARGE).filter(|_| !model.numerics.coulomb && !model.numerics.periodic)
        {
            let electrons = &discharge.species[ELECTRON];
            let collisions = self.tallies.conditions.coulomb_frequency * ratio(electrons.number.mean, electrons.lost);
            doubts.extend((collisions > 1.0).then(|| {
                format!(
                    "Coulomb collisions are off, but an electron would have {collisions:.0} in its life, which changes the \
                     density: set `processes.coulomb`"
                )
            }));
        }
        if schedule.thinned {
            doubts.push("the particles were thinned, which raised their noise: raise `discharge.max_particles`".into());
        }
        if schedule.overruns > 0 {
            doubts.push(format!(
                "particles outran ν_max {} time(s), and collided too rarely until it was raised",
                schedule.overruns
            ));
        }
        for (log, attachment) in logs.iter().zip(&self.attachments) {
            let name = &attachment.name;
            doubts.extend(log.is_empty().then(|| format!("the diagnostic `{name}` starts after the run's last step")));
            doubts.extend((log.halvings > 0).then(|| {
                format!("the diagnostic `{name}` is full, and keeps one sample in {}", 1_u64 << log.halvings)
            }));
        }
        doubts
    }

    pub(super) fn results(&self) -> Outcome {
        let (engine, Tallies { conditions, cycle, history, window, balancer, logs, refinement, .. }) =
            (&self.engine, &self.tallies);
        let (state, phases) = (&engine.state, engine::PHASES.into_iter().zip(engine.seconds).collect::<Vec<_>>());
        let summary = Summary {
            solver: crate::NAME.into(),
            time: Some(state.time),
            field_energy: Some(crate::field::energy(state.grid, &engine.faces)).filter(|energy| energy.is_finite()),
            averaging: Some(Averaging {
                saturated: refinement.stage(history).steady(engine.model.numerics.tolerance),
                start: window.start,
                end: state.time,
            }),
            performance: Performance::of_ranks(
                state.steps,
                engine.counts().iter().sum::<f64>() as u64,
                &phases,
                &engine.all,
            ),
            ..Summary::default()
        };
        let mut outcome = Outcome { summary, records: Records::default() };
        let rows = if window.series.rows.is_empty() { std::slice::from_ref(cycle) } else { &window.series.rows };
        Results { engine, window, rows, coarser: refinement.coarser() }.write(&history.rows, &mut outcome);
        refinement.record(&mut outcome.records);
        logs.iter().zip(&self.attachments).for_each(|(log, attachment)| log.record(attachment, &mut outcome.records));
        let ((stability, unmet), summary) = (control::stability(engine, conditions), &mut outcome.summary);
        summary.warnings = [self.warnings.clone(), unmet, self.doubts(summary)].concat();
        if let Some(mut discharge) = summary.get(DISCHARGE) {
            let resolution = [
                ("cells", state.grid.cells as f64),
                ("step", state.step),
                ("ion_steps", state.ion_steps as f64),
                ("weight", state.weight),
            ];
            let chosen = [
                ("relative_permittivity", state.dielectric.as_ref().map(Dielectric::highest)),
                ("density_change", refinement.change(state.grid.gap)),
            ];
            let chosen = chosen.into_iter().filter_map(|(name, value)| Some((name, value?)));
            discharge.resolution =
                resolution.into_iter().chain(chosen).map(|(name, value)| (name.into(), value)).collect();
            (discharge.stability, discharge.load_balance) = (stability, balancer.record);
            summary.sections.set(DISCHARGE, &discharge);
        }
        outcome
    }
}
