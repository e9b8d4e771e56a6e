//! Sharing particles out: among a rank's groups, and among ranks.

use crate::engine::Engine;
use crate::group::{Group, group_count};
use crate::particles::Particle;
use crate::summary::LoadBalance;
use parallel::share;
use serde::{Deserialize, Serialize};

/// The moves, as (from, to, count), that take this part of each surplus to where particles are lacking.
fn moves(counts: &[usize], wanted: impl Fn(usize) -> usize, part: f64) -> Vec<(usize, usize, usize)> {
    let scaled = |excess: usize| (part * excess as f64).ceil() as usize;
    let mut lacking: Vec<usize> =
        counts.iter().enumerate().map(|(n, &count)| scaled(wanted(n).saturating_sub(count))).collect();
    let (mut moves, mut to) = (Vec::new(), 0);
    for (from, count) in counts.iter().enumerate() {
        let mut surplus = scaled(count.saturating_sub(wanted(from)));
        while surplus > 0 && to < counts.len() {
            let count = surplus.min(lacking[to]);
            moves.extend((count > 0).then_some((from, to, count)));
            (surplus, lacking[to]) = (surplus - count, lacking[to] - count);
            to += usize::from(lacking[to] == 0);
        }
    }
    moves
}

/// Evens out the groups, whose tallies must be empty, if they have drifted apart or their number no longer suits.
pub fn regroup(engine: &mut Engine) {
    let (counts, grid) = (engine.own_counts(), engine.state.grid);
    let (total, now) = (counts.iter().flatten().sum::<usize>(), counts.len());
    let suits = (group_count(total * 4 / 5, grid)..=group_count(total * 5 / 4, grid)).contains(&now);
    let wanted = if suits { now } else { group_count(total, grid) };
    engine.groups.resize_with(now.max(wanted), || Group::new(&engine.model, grid));
    for species in 0..engine.kicks.len() {
        let counts: Vec<usize> = engine.groups.iter().map(|group| group.species[species].len()).collect();
        let sum = counts.iter().sum();
        if suits && counts.iter().all(|&count| count * now <= sum + sum / 25 + 64 * now) {
            continue;
        }
        for (from, to, count) in
            moves(&counts, |group| if group < wanted { share(sum, wanted, group).len() } else { 0 }, 1.0)
        {
            let [from, to] = engine.groups.get_disjoint_mut([from, to]).expect("no group both gives and takes");
            std::iter::from_fn(|| from.species[species].pop())
                .take(count)
                .for_each(|particle| to.species[species].add(particle));
        }
    }
    engine.groups.truncate(wanted);
}

/// OPAR's balancer: it starts above one imbalance and goes on until it is below another.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Balancer {
    active: bool,
    due: u64,
    pub record: Option<LoadBalance>,
}

impl Balancer {
    /// Each check moves half of every surplus, so that no step waits for long.
    pub fn check(&mut self, engine: &mut Engine) {
        let (table, all, kinds) = (engine.model.numerics.balance, engine.all.clone(), engine.kicks.len());
        if all.ranks() == 1 || engine.state.steps < self.due {
            return;
        }
        self.due = engine.state.steps + table.interval;
        let mut counts = vec![0.0; all.ranks() * kinds];
        for own in engine.own_counts() {
            counts[all.rank() * kinds..].iter_mut().zip(own).for_each(|(sum, count)| *sum += count as f64);
        }
        all.sum(&mut counts);
        let busiest = counts.chunks(kinds).map(|rank| rank.iter().sum()).fold(0.0, f64::max);
        let imbalance = (busiest * all.ranks() as f64 / counts.iter().sum::<f64>() - 1.0).max(0.0);
        let record = self.record.get_or_insert(LoadBalance { first_imbalance: imbalance, ..LoadBalance::default() });
        record.last_imbalance = imbalance;
        self.active = table.enabled && imbalance > if self.active { table.stop } else { table.start };
        for species in (0..kinds).filter(|_| self.active) {
            let counts: Vec<usize> = counts.chunks(kinds).map(|rank| rank[species] as usize).collect();
            let sum = counts.iter().sum();
            // Every rank takes the moves in one order, so none can wait in a circle.
            for (from, to, count) in moves(&counts, |rank| share(sum, all.ranks(), rank).len(), 0.5) {
                record.particles_moved += count as u64;
                if from == all.rank() {
                    let groups = engine.groups.iter_mut();
                    let taken =
                        groups.flat_map(|group| std::iter::from_fn(move || group.species[species].pop())).take(count);
                    let packed = taken.map(|Particle { place, velocity: [x, y, z] }| [place.into(), x, y, z]);
                    all.send_slice(to, &packed.collect::<Vec<[f64; 4]>>());
                } else if to == all.rank() {
                    let groups = engine.groups.len();
                    for (index, [place, x, y, z]) in all.receive_slice::<[f64; 4]>(from).into_iter().enumerate() {
                        engine.groups[index % groups].species[species]
                            .add(Particle { place: place as u32, velocity: [x, y, z] });
                    }
                }
            }
        }
    }
}
