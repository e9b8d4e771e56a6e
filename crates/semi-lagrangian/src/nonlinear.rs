//! Nonlinear runs: profiles, transport and budgets.

use crate::budget::Means;
use crate::course::{Course, Position};
use crate::model::Model;
use crate::summary::{BUDGET, Budget};
use global::linear::Trial;
use global::transport::{self, ENERGY, Shell, Transport};
use global::{Plasma, Shells};
use numerics::statistics;
use run::checkpoint::{Checkpoint, Snapshot};
use run::records::Records;
use run::summary::Summary;
use run::{Failure, Note, Outcome, Progress, Simulation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io;

/// The angle through which the fastest eddy may turn in a step.
const TURN: f64 = 0.5;
/// A saturated phase is at least this long, in R₀/v_t: in a screw pinch, and in a torus.
const SHORTEST_SATURATION: [f64; 2] = [5.0, 30.0];

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Sample {
    transport: Transport,
    /// Relative to the equilibrium's: the changes of the mass and of ∫ f², and that of the entropy for each particle.
    mass: f64,
    square: f64,
    entropy: f64,
    /// In gyro-Bohm units: the change of the kinetic energy, the sources' gift and the buffers' loss.
    energies: [f64; 3],
    /// δn/n by shell.
    density: Vec<f64>,
    /// In gyro-Bohm units, by shell.
    #[serde(default)]
    particle_flux: Vec<f64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct State {
    samples: Vec<Sample>,
    /// A sample at an end that fell between the regular ones.
    closing: Option<Sample>,
    /// The largest rate of strain so far.
    strain: f64,
}

pub struct Nonlinear {
    course: Course,
    state: State,
}

impl Sample {
    fn new(course: &mut Course) -> Self {
        let (means, plasma, grid) = (course.distribution.means(), &course.model.plasma, &course.model.grid);
        let (solver, freedoms) = (course.distribution.solver(), if grid.drift_kinetic() { 1.0 } else { 3.0 });
        let between = |value: &dyn Fn(&Means) -> f64| {
            means.windows(2).map(|pair| 0.5 * (value(&pair[0]) + value(&pair[1]))).collect::<Vec<_>>()
        };
        let density = between(&|mean| mean.change[0] / mean.background[0]);
        let temperature = between(&|mean| {
            (1.0 + mean.change[1] / mean.background[1]) / (1.0 + mean.change[0] / mean.background[0]) - 1.0
        });
        // The heat flux is the energy's less the enthalpy that the particles carry.
        let heat = between(&|mean| {
            mean.fluxes[0] - (1.0 + 2.0 / freedoms) * mean.background[1] / mean.background[0] * mean.fluxes[1]
        });
        let others = [between(&|mean| mean.fluxes[1] + mean.convection), between(&|mean| mean.fluxes[2])];
        let shells: Vec<Shell> = (0..heat.len())
            .map(|n| Shell { temperature: temperature[n], fluxes: [heat[n], others[0][n], others[1][n]] })
            .collect();
        let total = |value: fn(&Means) -> f64| {
            means.iter().zip(&solver.measure.volume).map(|(mean, part)| part * value(mean)).sum::<f64>()
        };
        let (particles, Position { clock, energies: [given, taken], .. }) =
            (total(|mean| mean.background[0]), course.position);
        Self {
            transport: Transport::new(plasma, 0, clock.time, &solver.field, Shells::new(plasma, shells.len()), &shells),
            mass: total(|mean| mean.change[0]) / particles,
            square: total(|mean| mean.square_change) / total(|mean| mean.square),
            entropy: total(|mean| mean.entropy_change) / particles,
            energies: [total(|mean| mean.change[1]), given, taken].map(|energy| energy / plasma.rho_star.powi(2)),
            density,
            particle_flux: others[0].iter().map(|flux| flux / plasma.rho_star.powi(2)).collect(),
        }
    }

    /// What would be constant if energy were conserved.
    fn total_energy(&self) -> f64 {
        self.transport.field_energy + self.energies[0] - self.energies[1] + self.energies[2]
    }
}

/// The heat that has crossed the reference surface, for a unit of the annulus's volume.
fn heat_carried(plasma: &Plasma, samples: &[&Sample]) -> f64 {
    let between = |pair: &[&Sample]| {
        let (before, after) = (&pair[0].transport, &pair[1].transport);
        0.5 * (before.fluxes[0] + after.fluxes[0]) * (after.time - before.time)
    };
    let torus = &plasma.torus;
    samples.windows(2).map(between).sum::<f64>().abs() * torus.volume_slope(torus.annulus.radius) / torus.volume()
}

fn budget(model: &Model, samples: &[&Sample]) -> Budget {
    let (first, last) = (samples[0], samples[samples.len() - 1]);
    let most = |value: &dyn Fn(&Sample) -> f64| {
        samples.iter().map(|sample| (value(sample) - value(first)).abs()).fold(0.0, f64::max)
    };
    let exchanged = most(&|sample| sample.transport.field_energy)
        .max(most(&|sample| sample.energies[1]))
        .max(most(&|sample| sample.energies[2]))
        // With no source and no turbulence, the exchange that matters is between the inner and the outer part.
        .max(if model.is_neoclassical() && model.sources.is_none() {
            heat_carried(&model.plasma, samples)
        } else {
            0.0
        });
    Budget {
        mass: most(&|sample| sample.mass),
        energy: most(&Sample::total_energy) / exchanged.max(f64::MIN_POSITIVE),
        l2: last.square - first.square,
        entropy: last.entropy - first.entropy,
    }
}

fn add_budgets(samples: &[&Sample], records: &mut Records) {
    let time = ("time", samples.len());
    let mut series = |name: &str, units: &str, long_name: &str, value: &dyn Fn(&Sample) -> f64| {
        records.add(name, &[time], units, long_name, samples.iter().map(|sample| value(sample)));
    };
    series("mass_change", "1", "change of the number of ions, over that number", &|sample| sample.mass);
    series("l2_change", "1", "change of the integral of f squared, over the equilibrium's", &|sample| sample.square);
    series("entropy_change", "1", "change of the integral of -f ln f, for each ion", &|sample| sample.entropy);
    series("kinetic_energy", ENERGY, "kinetic energy less the equilibrium's", &|sample| sample.energies[0]);
    series("source_energy", ENERGY, "energy that the sources have given", &|sample| sample.energies[1]);
    series("buffer_energy", ENERGY, "energy that the buffers and walls have taken", &|sample| sample.energies[2]);
    series("energy_error", ENERGY, "change of the total energy, less sources and buffers", &|sample| {
        sample.total_energy() - samples[0].total_energy()
    });
    let radius = ("radius", samples[0].density.len());
    records.add(
        "density_change",
        &[time, radius],
        "1",
        "delta n/n of guiding centres",
        samples.iter().flat_map(|sample| sample.density.iter().copied()),
    );
    let flux = |sample: &Sample, shell: usize| sample.particle_flux.get(shell).copied().unwrap_or(f64::NAN);
    records.add(
        "particle_flux_profile",
        &[time, radius],
        "n_ref v_ref (rho_ref/L_ref)^2",
        "particle flux",
        samples.iter().flat_map(|sample| (0..radius.1).map(move |shell| flux(sample, shell))),
    );
}

impl Nonlinear {
    pub fn new(mut course: Course) -> io::Result<Self> {
        course.load()?;
        Ok(Self { state: State { samples: vec![Sample::new(&mut course)], ..State::default() }, course })
    }
}

impl Simulation for Nonlinear {
    fn advance(&mut self, _: &mut Vec<Note>) -> Result<(), Failure> {
        let strain = self.course.distribution.solver().strain();
        (self.state.closing, self.state.strain) = (None, self.state.strain.max(strain));
        let regular = self.course.advance(self.course.setup.timing.step.min(TURN / strain))?;
        if self.course.model.plasma.overwhelmed_by(&self.course.distribution.solver().field) {
            return Err(self.course.failure("grew as large as the temperature"));
        }
        if regular {
            self.state.samples.push(Sample::new(&mut self.course));
        } else if self.finished() {
            self.state.closing = Some(Sample::new(&mut self.course));
        }
        Ok(())
    }

    fn finished(&self) -> bool {
        self.course.schedule.over(&self.course.position.clock)
    }

    fn progress(&self) -> Progress {
        self.state.samples[self.state.samples.len() - 1]
            .transport
            .progress(&self.course.schedule, &self.course.position.clock)
    }

    fn outcome(&self) -> Outcome {
        let (course, plasma, mut records) = (&self.course, &self.course.model.plasma, Records::default());
        let samples: Vec<&Sample> = self.state.samples.iter().chain(&self.state.closing).collect();
        let states: Vec<&Transport> = samples.iter().map(|sample| &sample.transport).collect();
        // An axisymmetric run has no turbulence, and its flux settles instead.
        let level = |state: &&Transport| {
            if course.model.grid.planes == 1 { state.fluxes[0].abs() } else { state.turbulent_energy() }
        };
        let shortest = SHORTEST_SATURATION[usize::from(!plasma.torus.is_pinch())] * plasma.time_unit()
            / course.schedule.interval();
        let start = statistics::saturated_from(
            &states[..self.state.samples.len()].iter().map(level).collect::<Vec<_>>(),
            shortest,
        );
        // The geodesic acoustic mode that the start sets off rings on after the heat flux has levelled.
        let rung = if course.model.is_neoclassical() { self.state.samples.len() / 2 } else { 0 };
        let start = start.map(|start| start.max(rung));
        let mut summary = Summary {
            solver: crate::NAME.into(),
            sections: run::Sections::of(BUDGET, Some(budget(&course.model, &samples))),
            performance: course.performance(course.position.clock.steps),
            ..transport::summary(plasma, std::slice::from_ref(&states), start)
        };
        summary.warnings.extend(course.setup.timing.given.step.filter(|step| step * self.state.strain > 1.0).map(
            |_| {
                format!(
                    "the feet of the E×B flow crossed; lower `time.step` to {:.2e}, or remove it",
                    TURN / self.state.strain
                )
            },
        ));
        // Until the field has grown, its energy is too small to measure an error by.
        let grown = states.iter().any(|state| state.turbulent_energy() > 10.0 * states[0].turbulent_energy())
            && course.model.grid.planes > 1;
        let measurable = grown || course.model.sources.is_some() || course.model.is_neoclassical();
        summary.warnings.extend(summary.get(BUDGET).filter(|budget| measurable && budget.energy > 0.05).map(|budget| {
            format!(
                "energy is kept only to {:.0}% of what was exchanged, so the fluxes and zonal flows may be spurious; lower \
                 `time.step`, and raise `semi_lagrangian.radial_points` and `poloidal_points`",
                100.0 * budget.energy
            )
        }));
        summary.warnings.extend(course.position.uncharged_until.map(|time| {
            format!(
                "until t = {time:.4} this run was made by a version whose walls passed a false ion current, and did not count \
                 the heat that crossed them; its fluxes and budgets before then are wrong, so start it again with --overwrite"
            )
        }));
        if course.layout.all.is_root() {
            records = transport::records(plasma, &[states], start, &course.section());
            add_budgets(&samples, &mut records);
        }
        Outcome { summary, records }
    }

    fn snapshot(&mut self) -> Snapshot<'_> {
        let (position, arrays) = self.course.snapshot();
        Snapshot { state: json!({ "run": self.state, "position": position }), arrays }
    }

    fn restore(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.state = State::deserialize(&state["run"])?;
        self.course.restore(Position::deserialize(&state["position"])?, checkpoint)
    }
}
