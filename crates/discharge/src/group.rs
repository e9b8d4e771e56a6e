//! A share of the particles of every species, which one thread takes through a step with no help.

use crate::model::Model;
use crate::particles::{Grid, MOST_IN_A_GROUP, Particle, Particles};
use crate::push::Kick;
use fastrand::Rng;
use gas::directions::{from_wall, isotropic};
use gas::{Collision, ELECTRON, Reaction, square};
use numerics::simd::Level;

/// What the diagnostics must hear of. Wall 0 is the driven one.
#[derive(Clone, Copy)]
pub enum Event {
    Made { species: usize, place: u32 },
    Destroyed { species: usize, place: u32 },
    Absorbed { species: usize, wall: usize, velocity: [f64; 3] },
    Emitted { wall: usize },
}

/// What all groups share in a step.
pub struct Step<'a> {
    pub model: &'a Model,
    pub level: Level,
    pub kicks: &'a [Kick],
    pub ions_move: bool,
    pub ion_steps: f64,
    /// Each species' ν_max.
    pub ceilings: &'a [f64],
    /// If reactions are due: the time since they last were, and each species' density on the nodes.
    pub reacting: Option<(f64, Vec<Vec<f64>>)>,
}

impl Step<'_> {
    pub fn moves(&self, species: usize) -> bool {
        (species == ELECTRON || self.ions_move) && !self.model.chemistry.species[species].frozen
    }

    /// What brings a stored velocity to the time of its place, if collisions use that.
    #[inline(always)]
    fn lag(&self, species: usize, place: u32) -> f64 {
        let all = &self.model.chemistry.species;
        match () {
            () if !self.model.numerics.exact_collisions || all[species].frozen => 0.0,
            () if self.moves(species) => 0.5 * self.kicks[species].at(place),
            // An ion's own kick is stale between its steps.
            () => {
                -0.5 * all[species].sign * all[ELECTRON].mass / all[species].mass
                    * self.ion_steps
                    * self.kicks[ELECTRON].at(place)
            }
        }
    }
}

#[repr(align(128))]
pub struct Group {
    pub species: Vec<Particles>,
    pub events: Vec<Event>,
    /// For each process, how often it happened and the energy that charged particles lost in it.
    pub losses: Vec<[f64; 2]>,
    /// The net number of positive charges that the driven electrode took in the last step.
    pub absorbed: f64,
    newborn: Vec<(usize, Particle)>,
    leavers: Vec<usize>,
    sifted: Vec<(usize, f64)>,
}

/// Groups follow the particles and not the threads, so that the threads change no result. Each has its own copy of the
/// grid, which must be cheap beside its particles.
pub fn group_count(particles: usize, grid: Grid) -> usize {
    let worthwhile = (particles / (16 * grid.cells).max(8192)).clamp(1, 64);
    (1 << worthwhile.ilog2()).max(particles.div_ceil(MOST_IN_A_GROUP))
}

/// Picks each of `len` indices with this probability. They are evenly spaced from a random start, which needs no
/// logarithms and is unbiased, since the start is new in each step.
fn candidates(len: usize, probability: f64, random: &mut Rng) -> impl Iterator<Item = usize> + use<> {
    const ONE: f64 = (1_u64 << 24) as f64;
    let stride = (ONE / probability.clamp(1e-11, 1.0)) as u64;
    let first = random.u64(..stride);
    (0..((len as u64) << 24).saturating_sub(first).div_ceil(stride)).map(move |n| ((first + n * stride) >> 24) as usize)
}

impl Group {
    pub fn new(model: &Model, grid: Grid) -> Self {
        Self {
            species: model.chemistry.species.iter().map(|_| Particles::new(grid, model.numerics.precision)).collect(),
            events: Vec::new(),
            losses: vec![[0.0; 2]; model.chemistry.labels.len()],
            absorbed: 0.0,
            newborn: Vec::new(),
            leavers: Vec::new(),
            sifted: Vec::new(),
        }
    }

    pub fn step(&mut self, step: &Step, random: &mut Rng) {
        let moving = (0..self.species.len()).filter(|&species| step.moves(species));
        moving.clone().for_each(|species| self.collide(step, species, random));
        self.apply_added(step, random);
        if let Some((time, densities)) = &step.reacting {
            step.model
                .chemistry
                .reactions
                .iter()
                .for_each(|reaction| self.react(step, reaction, *time, densities, random));
        }
        self.admit_newborn();
        self.absorbed = 0.0;
        for species in moving {
            step.kicks[species].push(step.level, &mut self.species[species], &mut self.leavers);
            while let Some(index) = self.leavers.pop() {
                let particle = self.species[species].remove(index);
                self.meet_wall(step, species, particle, random);
            }
        }
        self.admit_newborn();
    }

    fn admit_newborn(&mut self) {
        self.newborn.drain(..).for_each(|(species, particle)| self.species[species].add(particle));
    }

    fn remove_leavers(&mut self, species: usize) {
        while let Some(index) = self.leavers.pop() {
            self.species[species].remove(index);
        }
    }

    /// Books a collision of a particle that has its time-centred velocity, and queues what is born.
    fn record(&mut self, step: &Step, species: usize, Particle { place, velocity }: Particle, collision: &Collision) {
        let energy = |species: usize, velocity| step.model.chemistry.species[species].kinetic_energy(velocity);
        let mut loss = energy(species, velocity) - collision.velocity.map_or(0.0, |velocity| energy(species, velocity));
        for &(species, mut velocity) in collision.born.iter().flatten() {
            loss -= energy(species, velocity);
            velocity[0] -= step.lag(species, place);
            self.newborn.push((species, Particle { place, velocity }));
            self.events.push(Event::Made { species, place });
        }
        self.events.extend(collision.velocity.is_none().then_some(Event::Destroyed { species, place }));
        let [count, lost] = &mut self.losses[collision.process];
        (*count, *lost) = (*count + 1.0, *lost + loss);
    }

    fn finish(&mut self, species: usize, index: usize, lag: f64, velocity: Option<[f64; 3]>) {
        match velocity {
            Some([x, y, z]) => self.species[species].set_velocity(index, [x - lag, y, z]),
            None => self.leavers.push(index),
        }
    }

    /// A particle is a candidate with the probability P = 1 − exp(−ν_max Δt). The usual scheme then makes one trial at
    /// ν_max, which lowers every rate by ν_max Δt/2. The exact one follows all of a step's collisions at the time of the
    /// particle's place: that is Strang's splitting, which errs in the mobility by (νΔt)²/12.
    fn collide(&mut self, step: &Step, species: usize, random: &mut Rng) {
        let (collider, ceiling) = (&step.model.chemistry.colliders[species], step.ceilings[species]);
        let (time, exact) = (step.kicks[species].time, step.model.numerics.exact_collisions);
        if ceiling == 0.0 {
            return;
        }
        let probability = -(-ceiling * time).exp_m1();
        let scale = if exact { probability / time } else { ceiling } / 2f64.powi(32);
        let (len, kick, half) = (self.species[species].len(), &step.kicks[species], if exact { 0.5 } else { 0.0 });
        // Most candidates do nothing. They are sifted out with no branch, which could not be predicted.
        let (mut sifted, mut count, mut own) = (std::mem::take(&mut self.sifted), 0, random.fork());
        sifted.resize(sifted.len().max((1.001 * probability * len as f64) as usize + 2), (0, 0.0));
        self.species[species].visit(
            candidates(len, probability, random),
            numerics::inlined!(|index, Particle { place, velocity: [x, y, z] }| {
                let choice = scale * (f64::from(own.u32(..)) + 0.5);
                sifted[count] = (index, choice);
                count += usize::from(choice < collider.bound([x + half * kick.at(place), y, z]));
            }),
        );
        for &(index, choice) in &sifted[..count] {
            let mut particle = self.species[species].get(index);
            let lag = step.lag(species, particle.place);
            particle.velocity[0] += lag;
            let velocity = self.follow(step, species, particle, choice, random);
            self.finish(species, index, lag, velocity);
        }
        self.sifted = sifted;
        self.remove_leavers(species);
    }

    fn follow(
        &mut self,
        step: &Step,
        species: usize,
        mut particle: Particle,
        choice: f64,
        random: &mut Rng,
    ) -> Option<[f64; 3]> {
        let (collider, mut left) = (&step.model.chemistry.colliders[species], step.kicks[species].time);
        let mut attempt = |particle: &mut Particle, choice: f64, random: &mut Rng| {
            if let Some(collision) = collider.attempt(particle.velocity, choice, random) {
                self.record(step, species, *particle, &collision);
                particle.velocity = collision.velocity?;
            }
            Some(())
        };
        if !step.model.numerics.exact_collisions {
            return attempt(&mut particle, choice, random).map(|()| particle.velocity);
        }
        // The wait for a trial is −ln(1 − u)/ν, which is never less than u/ν.
        let mut uniform = choice * left;
        loop {
            let bound = collider.bound(particle.velocity);
            if uniform >= bound * left {
                return Some(particle.velocity);
            }
            left += (1.0 - uniform).ln() / bound;
            if left > 0.0 {
                attempt(&mut particle, bound * random.f64(), random)?;
            }
            uniform = random.f64();
        }
    }

    fn apply_added(&mut self, step: &Step, random: &mut Rng) {
        for &(species, process, ref added) in step.model.chemistry.added.iter().filter(|added| step.moves(added.0)) {
            for index in candidates(self.species[species].len(), added.frequency() * step.kicks[species].time, random) {
                let mut particle = self.species[species].get(index);
                let (lag, position) =
                    (step.lag(species, particle.place), self.species[species].grid.position(particle.place));
                particle.velocity[0] += lag;
                let velocity = added.act(position, particle.velocity, &mut || random.f64());
                self.record(step, species, particle, &Collision { process, velocity, born: [None; 2] });
                self.finish(species, index, lag, velocity);
            }
            self.remove_leavers(species);
        }
    }

    /// Particles react at the rate k n of their partners on the grid. In a recombination those are the more numerous
    /// species, whose nearest particle goes too, so that charge is kept. A detached electron starts at the ion's energy.
    fn react(&mut self, step: &Step, reaction: &Reaction, time: f64, densities: &[Vec<f64>], random: &mut Rng) {
        let Reaction { process, reactants: [mut species, mut partner], coefficient, detaches } = *reaction;
        if !detaches && densities[species].iter().sum::<f64>() > densities[partner].iter().sum::<f64>() {
            (species, partner) = (partner, species);
        }
        let (peak, all) = (densities[partner].iter().copied().fold(0.0, f64::max), &step.model.chemistry.species);
        for index in candidates(self.species[species].len(), coefficient * peak * time, random) {
            let (particle, others) = (self.species[species].get(index), &self.species[partner]);
            if random.f64() * peak >= others.grid.interpolate(&densities[partner], particle.place) {
                continue;
            }
            let mut collision = Collision { process, velocity: None, born: [None; 2] };
            if detaches {
                let speed = (square(particle.velocity) * all[species].mass / all[ELECTRON].mass).sqrt();
                collision.born[0] = Some((ELECTRON, isotropic(random).map(|part| speed * part)));
            } else {
                let Some(nearest) = (0..others.len()).min_by_key(|&n| others.places[n].abs_diff(particle.place)) else {
                    break;
                };
                let other = self.species[partner].remove(nearest);
                self.losses[process][1] += all[partner].kinetic_energy(other.velocity);
                self.events.push(Event::Destroyed { species: partner, place: other.place });
            }
            self.record(step, species, particle, &collision);
            self.leavers.push(index);
        }
        self.remove_leavers(species);
    }

    fn meet_wall(&mut self, step: &Step, species: usize, Particle { place, velocity }: Particle, random: &mut Rng) {
        let (model, grid, wall) = (step.model, self.species[species].grid, usize::from(velocity[0] > 0.0));
        let (end, beyond) = (i64::from(grid.end()), if wall == 0 { i64::from(place as i32) } else { i64::from(place) });
        if model.numerics.periodic {
            return self.newborn.push((species, Particle { place: beyond.rem_euclid(end) as u32, velocity }));
        }
        if species == ELECTRON && random.f64() < model.electrodes.reflection {
            let place = (2 * end * wall as i64 - beyond).clamp(0, end - 1) as u32;
            return self
                .newborn
                .push((species, Particle { place, velocity: [-velocity[0], velocity[1], velocity[2]] }));
        }
        let (own, driven) = (&model.chemistry.species[species], f64::from(wall == 0));
        self.events.push(Event::Absorbed { species, wall, velocity });
        self.absorbed += driven * own.sign;
        let (kick, inward) = (&step.kicks[ELECTRON], 2.0 * driven - 1.0);
        let push = inward * kick.at(if wall == 0 { 0 } else { grid.end() - 1 });
        let speed = (2.0 * model.electrodes.emission_energy / model.chemistry.species[ELECTRON].mass).sqrt();
        for _ in 0..(own.emission + random.f64()) as usize {
            // It left at a random time within the step, and the field may have turned it back already.
            let ([x, y, z], age) = (from_wall(random).map(|part| speed * part), random.f64());
            let depth = (x + 0.5 * push * age) * age * kick.time;
            if depth > 0.0 {
                let place = grid.place(if wall == 0 { depth } else { grid.gap - depth });
                self.newborn.push((ELECTRON, Particle { place, velocity: [inward * (x + push * (age - 0.5)), y, z] }));
                self.events.push(Event::Emitted { wall });
                self.absorbed += driven;
            }
        }
    }

    /// Keeps or copies particles, so that there are `factor` times as many. They are picked in order of their places:
    /// a random pick would leave a net charge of √N particles, whose field is tens of volts.
    pub fn resample(&mut self, factor: f64, random: &mut Rng) {
        for particles in &mut self.species {
            let mut order: Vec<usize> = (0..particles.len()).collect();
            order.sort_unstable_by_key(|&index| (particles.places[index], index));
            let (mut copies, mut owed) = (vec![0; order.len()], random.f64());
            for index in order {
                copies[index] = (owed + factor) as usize;
                owed = (owed + factor).fract();
            }
            for (index, &copies) in copies.iter().enumerate().rev() {
                (1..copies).for_each(|_| particles.add(particles.get(index)));
                if copies == 0 {
                    particles.remove(index);
                }
            }
        }
    }

    /// Takes a particle that leaves no trace through a step.
    pub fn trace(
        step: &Step,
        species: usize,
        mut particle: Particle,
        grid: Grid,
        random: &mut Rng,
    ) -> Option<Particle> {
        if !step.moves(species) {
            return Some(particle);
        }
        let mut alone = Self::new(step.model, grid);
        alone.species[species].add(particle);
        alone.collide(step, species, random);
        particle = alone.species[species].pop()?;
        step.kicks[species].apply(&mut particle.place, &mut particle.velocity[0]);
        if particle.place < grid.end() {
            return Some(particle);
        }
        alone.newborn.clear();
        alone.meet_wall(step, species, particle, random);
        alone.newborn.iter().find(|born| born.0 == species).map(|born| born.1)
    }
}
