//! A few steps, after which all that happened in them is booked.
//!
//! Fluxes follow from continuity on the grid, which counts every crossing. Sampled velocities would not do: in a glow
//! the thermal flux is thousands of times the net one.

use super::add;
use super::history::{Part, Totals, Whole};
use super::window::{Profile, Window};
use crate::circuit::Circuit;
use crate::engine::Engine;
use crate::field;
use crate::group::Event;
use bytemuck::{cast_slice, cast_slice_mut};
use gas::ELECTRON;
use gas::constants::CHARGE;

const PART: usize = size_of::<Part>() / size_of::<f64>();

#[derive(Default)]
pub struct Interval {
    whole: Whole,
    /// ∫ E dt on the faces.
    field: Vec<f64>,
    circuit: Circuit,
    /// The particles on the nodes at the start, as `[species][node]`.
    numbers: Vec<f64>,
    /// What is summed over ranks: each species' `Part`, each process's losses, and then on the nodes the ionisations
    /// and each species' net sources.
    tally: Vec<f64>,
    flux: Vec<f64>,
}

impl Interval {
    pub fn open(&mut self, engine: &Engine) {
        (self.whole, self.circuit) = (Whole::default(), engine.state.circuit);
        self.field.clear();
        self.field.extend(engine.faces.iter().map(|field| 0.5 * engine.state.step * field));
        self.numbers.clear();
        (0..engine.kicks.len()).for_each(|species| self.numbers.extend(engine.numbers(species)));
    }

    /// Integrates by the trapezoidal rule.
    pub fn after_step(&mut self, engine: &Engine) {
        let (step, circuit, whole) = (engine.state.step, engine.state.circuit, &mut self.whole);
        let voltage = 0.5 * (circuit.voltage + self.circuit.voltage);
        whole.duration += step;
        whole.voltage += step * voltage;
        whole.current += step * circuit.current;
        whole.power += step * voltage * circuit.current;
        self.circuit = circuit;
        add(&mut self.field, &engine.faces, step);
    }

    fn tally(&mut self, engine: &mut Engine, window: &mut Window) {
        let (chemistry, grid, weight) = (&engine.model.chemistry, engine.state.grid, engine.state.weight);
        let (kinds, processes, nodes) = (chemistry.species.len(), 2 * chemistry.labels.len(), grid.cells + 1);
        self.tally.clear();
        self.tally.resize(kinds * PART + processes + (kinds + 1) * nodes, 0.0);
        let (parts, rest) = self.tally.split_at_mut(kinds * PART);
        let (losses, rest) = rest.split_at_mut(processes);
        let ((ionisations, sources), parts) = (rest.split_at_mut(nodes), cast_slice_mut::<_, Part>(parts));
        for group in &mut engine.groups {
            add(losses, group.losses.as_flattened(), weight);
            group.losses.fill([0.0; 2]);
            for event in group.events.drain(..) {
                match event {
                    Event::Made { species, place } => {
                        parts[species].made += weight;
                        grid.deposit(&mut sources[species * nodes..], place, weight);
                        if chemistry.species[species].sign > 0.0 {
                            grid.deposit(ionisations, place, weight);
                        }
                    }
                    Event::Destroyed { species, place } => {
                        parts[species].destroyed += weight;
                        grid.deposit(&mut sources[species * nodes..], place, -weight);
                    }
                    Event::Absorbed { species, wall, velocity } => {
                        let energy = chemistry.species[species].kinetic_energy(velocity);
                        parts[species].absorbed[wall] += weight;
                        parts[species].absorbed_energy[wall] += weight * energy;
                        window.count_impact(species, wall, energy / CHARGE, velocity, weight);
                    }
                    Event::Emitted { wall } => parts[ELECTRON].emitted[wall] += weight,
                }
            }
        }
        engine.all.sum(&mut self.tally);
    }

    pub fn close(&mut self, engine: &mut Engine, phase: usize, window: &mut Window, cycle: &mut Totals) {
        self.tally(engine, window);
        add(&mut self.field, &engine.faces, -0.5 * engine.state.step);
        let (chemistry, grid, weight) = (&engine.model.chemistry, engine.state.grid, engine.state.weight);
        let (nodes, duration) = (grid.cells + 1, self.whole.duration);
        let (parts, rest) = self.tally.split_at(chemistry.species.len() * PART);
        let (losses, rest) = rest.split_at(2 * chemistry.labels.len());
        let mut totals = Totals { whole: self.whole, species: cast_slice(parts).to_vec() };
        totals.whole.collisions = losses.iter().skip(1).step_by(2).sum();
        add(window.losses.as_flattened_mut(), losses, 1.0);
        add(&mut window.circuit[phase], &[duration, self.whole.voltage, self.whole.current], 1.0);
        add(window.sums(phase, Profile::Field), &self.field, 1.0);
        add(window.sums(phase, Profile::Ionisation), &rest[..nodes], 1.0);
        let field = field::on_nodes(&self.field);
        self.flux.resize(nodes, 0.0);
        for (species, part) in totals.species.iter_mut().enumerate() {
            let (before, now) = (&self.numbers[species * nodes..][..nodes], engine.numbers(species));
            let (first, each) = (part.emitted[0] - part.absorbed[0], 0.5 * weight * duration);
            let (mut crossed, mut number) = (first, 0.0);
            for (flux, ((before, now), source)) in
                self.flux.iter_mut().zip(before.iter().zip(now).zip(&rest[(species + 1) * nodes..]))
            {
                let surplus = source - weight * (now - before);
                (*flux, crossed, number) = (crossed + 0.5 * surplus, crossed + surplus, number + before + now);
            }
            (self.flux[0], self.flux[grid.cells]) = (first, crossed);
            // The central tenth of the gap, or the central node.
            let middle = (grid.cells * 9).div_ceil(20)..=(grid.cells * 11 / 20).max((grid.cells * 9).div_ceil(20));
            let central = middle.clone().map(|node| before[node] + now[node]).sum::<f64>() / middle.count() as f64;
            (part.number, part.central_density) = (each * number, each * central / grid.spacing());
            add(window.sums(phase, Profile::Number(species)), before, each);
            add(window.sums(phase, Profile::Number(species)), now, each);
            add(window.sums(phase, Profile::Flux(species)), &self.flux, 1.0);
            let (power, charge) =
                (window.sums(phase, Profile::Power(species)), chemistry.species[species].sign * CHARGE / duration);
            power
                .iter_mut()
                .zip(self.flux.iter().zip(&field))
                .for_each(|(power, (flux, field))| *power += charge * flux * field);
        }
        cycle.add(&totals);
    }
}
