//! A window's sums as a summary and as arrays.

use super::census::{self, ENERGY_BINS};
use super::history::{Totals, mean_ratio};
use super::window::{IMPACT_BINS, Map, Profile, Window};
use super::{add, ratio, sheath};
use crate::engine::Engine;
use crate::field;
use crate::summary::{
    AT_WALLS, DISCHARGE, DISTRIBUTIONS, Discharge, Distribution, PROFILES, Population, PowerBalance, Profiles, WALLS,
    Wall,
};
use gas::ELECTRON;
use gas::constants::CHARGE;
use indexmap::IndexMap;
use run::Outcome;
use run::records::Records;
use run::summary::Mean;

/// The mean over the phases that have been reached, so that a part of a cycle does not count twice.
fn over_phases(map: &Map) -> Vec<f64> {
    let reached: Vec<&Vec<f64>> = map.iter().filter(|phase| !phase[0].is_nan()).collect();
    let mut mean = vec![0.0; map[0].len()];
    reached.iter().for_each(|phase| add(&mut mean, phase, 1.0 / reached.len() as f64));
    mean
}

pub struct Results<'a> {
    pub engine: &'a Engine,
    pub window: &'a Window,
    /// The window's whole cycles, or what there is of the first.
    pub rows: &'a [Totals],
    /// The steady state with fewer particles, if one was found.
    pub coarser: Option<&'a Totals>,
}

impl Results<'_> {
    fn names(&self) -> impl Iterator<Item = String> {
        self.engine.model.chemistry.species.iter().map(|species| species.name.clone())
    }

    /// The ratio of two totals. Its error is the noise, together with what the last split of the particles changed.
    fn mean_ratio(&self, above: impl Fn(&Totals) -> f64, below: impl Fn(&Totals) -> f64) -> Mean {
        let Mean { mean, error } = mean_ratio(self.rows, &above, &below);
        let change = self.coarser.map_or(0.0, |totals| mean - ratio(above(totals), below(totals)));
        Mean { mean, error: error.hypot(change) }
    }

    fn mean(&self, total: impl Fn(&Totals) -> f64) -> Mean {
        self.mean_ratio(total, |row| row.whole.duration)
    }

    /// The same for a density, which a raised permittivity may change by as much as it spoils neutrality.
    fn density(&self, total: impl Fn(&Totals) -> f64) -> Mean {
        let (Mean { mean, error }, engine) = (self.mean(total), self.engine);
        let raised = engine.state.dielectric.as_ref().map_or(0.0, |dielectric| 1.0 - dielectric.highest().recip());
        Mean { mean, error: error.hypot(mean * raised * engine.model.numerics.neutrality_tolerance.unwrap_or(0.0)) }
    }

    fn per_volume(&self, profile: Profile) -> Map {
        self.window.per_volume(self.engine.state.grid, profile)
    }

    /// Records a quantity's mean and, under an alternating drive, its phases. It has one map, or one for each species.
    fn record(&self, records: &mut Records, [name, units, long_name]: [&str; 3], maps: &[Map]) -> Vec<Vec<f64>> {
        let (species, x) = (("species", maps.len()), ("x", maps[0][0].len()));
        let (skipped, means) = (usize::from(maps.len() == 1), maps.iter().map(over_phases).collect::<Vec<_>>());
        records.add(name, &[species, x][skipped..], units, &format!("mean {long_name}"), means.concat());
        if maps[0].len() > 1 {
            let (axes, values) = ([species, ("phase", maps[0].len()), x], maps.iter().flatten().flatten().copied());
            records.add(&format!("{name}_by_phase"), &axes[skipped..], units, long_name, values);
        }
        means
    }

    /// Returns the mean conduction current as well.
    fn profiles(&self, records: &mut Records, densities: &[Map]) -> (Profiles, Vec<f64>) {
        let (grid, species, window) = (self.engine.state.grid, &self.engine.model.chemistry.species, self.window);
        let (faces, phases) = (window.by_phase(Profile::Field), window.circuit.len());
        let x = records.coordinate("x", "m", "distance from the driven electrode", grid.positions());
        if phases > 1 {
            let values = (0..phases).map(|phase| (phase as f64 + 0.5) / phases as f64).collect();
            let phase = records.coordinate("phase", "1", "part of a cycle", values);
            let circuit = |column: usize| window.circuit.iter().map(move |sums| sums[column] / sums[0]);
            records.add("voltage_by_phase", &[phase], "V", "voltage of the driven electrode", circuit(1));
            records.add(
                "circuit_current_density_by_phase",
                &[phase],
                "A/m^2",
                "current into the driven electrode",
                circuit(2),
            );
        }
        let mut single = |labels: [&str; 3], map: Map| self.record(records, labels, &[map]).remove(0);
        let potential =
            single(["potential", "V", "potential"], faces.iter().map(|faces| field::potential(grid, faces)).collect());
        let field =
            single(["field", "V/m", "electric field"], faces.iter().map(|faces| field::on_nodes(faces)).collect());
        let ionisation = single(["ionisation", "1/(m^3 s)", "ionisation rate"], self.per_volume(Profile::Ionisation));
        let named = |values: Vec<Vec<f64>>| self.names().zip(values).collect::<IndexMap<_, _>>();
        let density = named(self.record(records, ["density", "1/m^3", "density"], densities));
        let (mut power, mut conduction) = (IndexMap::new(), vec![0.0; x.1]);
        // Continuity gives a flux only from a wall on.
        if !self.engine.model.numerics.periodic {
            let mut maps: Vec<Map> = (0..species.len()).map(|n| window.by_phase(Profile::Flux(n))).collect();
            maps.iter_mut()
                .zip(species)
                .for_each(|(map, own)| map.iter_mut().flatten().for_each(|flux| *flux *= own.sign * CHARGE));
            let currents = self.record(records, ["current_density", "A/m^2", "conduction current along x"], &maps);
            currents.iter().for_each(|current| add(&mut conduction, current, 1.0));
            let maps: Vec<Map> = (0..species.len()).map(|n| window.by_phase(Profile::Power(n))).collect();
            power = named(self.record(records, ["power_density", "W/m^3", "power taken from the field"], &maps));
        }
        let energies =
            window.census.as_chunks::<2>().0[..species.len() * x.1].iter().map(|[count, energy]| energy / count);
        records.add("mean_energy", &[("species", species.len()), x], "eV", "mean kinetic energy", energies);
        (Profiles { x: grid.positions(), density, potential, field, ionisation, power }, conduction)
    }

    fn walls(&self, records: &mut Records, densities: &[Map]) -> IndexMap<String, Wall> {
        let widths =
            sheath::widths(self.engine, densities).map(|own| own.into_iter().map(|width| vec![width]).collect::<Map>());
        records.add_labels("wall", "wall", "electrode", WALLS.map(String::from));
        if widths[0].len() > 1 {
            records.add(
                "sheath_width",
                &[("wall", 2), ("phase", widths[0].len())],
                "m",
                "sheath width",
                widths.concat().concat(),
            );
        }
        let wall = |wall: usize| {
            let absorbed = |n: usize| move |row: &Totals| row.species[n].absorbed[wall];
            let energy = |n: usize| self.mean_ratio(|row| row.species[n].absorbed_energy[wall] / CHARGE, absorbed(n));
            Wall {
                flux: self.names().zip(0..).map(|(name, n)| (name, self.mean(absorbed(n)))).collect(),
                mean_energy_ev: self.names().zip(0..).map(|(name, n)| (name, energy(n))).collect(),
                emitted_flux: self.mean(|row| row.species[ELECTRON].emitted[wall]),
                sheath_width: over_phases(&widths[wall])[0],
                max_sheath_width: widths[wall].iter().fold(0.0, |most, width| width[0].max(most)),
            }
        };
        (0..2).map(|n| (WALLS[n].into(), wall(n))).collect()
    }

    fn distributions(&self, records: &mut Records) -> IndexMap<String, Distribution> {
        let function = census::probability_function(&self.window.census[self.window.census.len() - ENERGY_BINS..]);
        let axis = records.coordinate("electron_energy", "eV", "electron energy", census::energies());
        let long_name = "energy probability function in the central tenth of the gap";
        records.add("electron_energy_function", &[axis], "eV^-1.5", long_name, function.clone());
        let mut distributions =
            IndexMap::from([("electron".into(), Distribution { energy_ev: census::energies(), value: function })]);
        let (impacts, ions) = (self.window.impacts(&self.engine.all), self.names().skip(1).collect::<Vec<_>>());
        if self.engine.model.numerics.periodic {
            return distributions;
        }
        records.add_labels("ion", "ion", "ion species", ions.clone());
        let kinds = [("energy", "eV", self.window.impact_range / IMPACT_BINS[0] as f64), ("angle", "degree", 1.0)];
        for (kind, (name, units, width)) in kinds.into_iter().enumerate() {
            let (axis, middles) = (format!("ion_{name}"), (0..IMPACT_BINS[kind]).map(|bin| (bin as f64 + 0.5) * width));
            let axes = [
                ("ion", ions.len()),
                ("wall", 2),
                records.coordinate(&axis, units, &format!("{name} of impact"), middles.clone().collect()),
            ];
            let shares = impacts.iter().map(|counts| {
                let total = width * counts[kind].iter().sum::<f64>();
                counts[kind].iter().map(|&count| ratio(count, total)).collect::<Vec<_>>()
            });
            let long_name = format!("distribution of the {name} of impact; the last bin holds all beyond");
            records.add(
                &format!("{axis}_distribution"),
                &axes,
                &format!("1/{units}"),
                &long_name,
                shares.clone().flatten(),
            );
            let named = shares.enumerate().filter(|_| kind == 0).map(|(n, value)| {
                (
                    format!("{}_at_{}", ions[n / 2], WALLS[n % 2]),
                    Distribution { energy_ev: middles.clone().collect(), value },
                )
            });
            distributions.extend(named);
        }
        distributions
    }

    fn discharge(&self, profiles: &Profiles, conduction: &[f64]) -> Discharge {
        let (model, grid, counts) = (&self.engine.model, self.engine.state.grid, self.engine.counts());
        let population = |(n, name): (usize, String)| {
            let (gained, lost) =
                (self.mean(|row| row.species[n].gained()).mean, self.mean(|row| row.species[n].lost()).mean);
            let census = &self.window.census.as_chunks::<2>().0[n * (grid.cells + 1)..][..=grid.cells];
            let [count, energy] = [0, 1].map(|column| census.iter().map(|node| node[column]).sum::<f64>());
            let power = profiles.power.get(&name).into_iter().flatten().enumerate();
            let population = Population {
                particles: counts[n] as u64,
                number: self.density(|row| row.species[n].number),
                central_density: self.density(|row| row.species[n].central_density),
                mean_energy_ev: ratio(energy, count),
                power: power.fold(0.0, |sum, (node, power)| sum + power * grid.width(node)),
                gained,
                lost,
                imbalance: ratio(gained - lost, gained.max(lost)),
            };
            (name, population)
        };
        let emitted =
            |row: &Totals| row.species[ELECTRON].emitted.iter().sum::<f64>() * model.electrodes.emission_energy;
        let walls =
            self.mean(|row| row.species.iter().flat_map(|part| part.absorbed_energy).sum::<f64>() - emitted(row)).mean;
        let (input, collisions) = (self.mean(|row| row.whole.power), self.mean(|row| row.whole.collisions).mean);
        let residual = ratio(input.mean - walls - collisions, input.mean.abs().max(walls + collisions));
        let current = self.mean(|row| row.whole.current);
        let ions =
            |wall: usize| CHARGE * self.mean(|row| row.species[1..].iter().map(|part| part.absorbed[wall]).sum()).mean;
        let departure = conduction.iter().fold(0.0, |most: f64, own| most.max((own - current.mean).abs()));
        let time: f64 = self.window.circuit.iter().map(|phase| phase[0]).sum();
        let each = |column: usize| {
            let mut sums = IndexMap::<String, f64>::new();
            for (label, losses) in model.chemistry.labels.iter().zip(&self.window.losses) {
                *sums.entry(label.clone()).or_default() += ratio(losses[column], time);
            }
            sums
        };
        Discharge {
            voltage: self.mean(|row| row.whole.voltage),
            current_density: current,
            current: model.electrodes.area.map(|area| Mean { mean: area * current.mean, error: area * current.error }),
            current_spread: ratio(departure, current.mean.abs().max(ions(0)).max(ions(1))),
            power: PowerBalance { input, walls, collisions, residual },
            species: self.names().enumerate().map(population).collect(),
            process_rates: each(0),
            process_powers: each(1),
            ..Discharge::default()
        }
    }

    pub fn write(&self, history: &[Totals], Outcome { summary, records }: &mut Outcome) {
        let kinds = self.engine.kicks.len();
        records.add_labels("species", "species", "charged species", self.names());
        let densities: Vec<Map> = (0..kinds).map(|species| self.per_volume(Profile::Number(species))).collect();
        let (profiles, conduction) = self.profiles(records, &densities);
        let walls = if self.engine.model.numerics.periodic { IndexMap::new() } else { self.walls(records, &densities) };
        summary.sections.set(DISCHARGE, &self.discharge(&profiles, &conduction));
        summary.sections.set(AT_WALLS, &walls);
        summary.sections.set(PROFILES, &profiles);
        summary.sections.set(DISTRIBUTIONS, &self.distributions(records));
        let mut passed = 0.0;
        let middles = history.iter().map(|row| {
            passed += row.whole.duration;
            passed - 0.5 * row.whole.duration
        });
        let time = records.coordinate("time", "s", "time", middles.collect());
        let means = |total: &dyn Fn(&Totals) -> f64| {
            history.iter().map(|row| total(row) / row.whole.duration).collect::<Vec<_>>()
        };
        records.add(
            "voltage",
            &[time],
            "V",
            "voltage of the driven electrode, over whole cycles",
            means(&|row| row.whole.voltage),
        );
        records.add(
            "circuit_current_density",
            &[time],
            "A/m^2",
            "current into the driven electrode",
            means(&|row| row.whole.current),
        );
        records.add("power", &[time], "W/m^2", "power into the gap", means(&|row| row.whole.power));
        let numbers = (0..kinds).flat_map(|species| means(&|row| row.species[species].number));
        records.add("number", &[("species", kinds), time], "1/m^2", "particles on a unit of area", numbers);
    }
}
