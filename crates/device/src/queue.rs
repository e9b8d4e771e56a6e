//! One queue of equal tasks, which the CPU's threads draw from at one end and a device at the other.
//!
//! A task's data lives with whoever drew it, so the place where the two ends meet moves only when the measured speeds
//! have changed by more than their noise. The CPU's help has a price, since both must then hold the fields. It is kept
//! only while steps are faster than they were on the device alone.

/// The part of the tasks with which the CPU starts, before its speed is known.
const FIRST_SHARE: f64 = 0.01;
/// The CPU aims to finish this much before the device, since a late thread holds up the whole step.
const MARGIN: f64 = 0.9;
/// The least change of the CPU's share that is worth a transfer, as a part of that share.
const WORTH_MOVING: f64 = 0.1;
/// The spells in a row that may be no faster than the device alone.
const PATIENCE: u32 = 4;

/// Seconds for one step, averaged over some.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spell {
    /// At the tasks that each has drawn.
    pub host: f64,
    pub device: f64,
    /// For the whole step.
    pub wall: f64,
}

#[derive(Clone, Debug)]
pub struct Queue {
    share: f64,
    settled: bool,
    /// A step's seconds on the device alone.
    alone: f64,
    losses: u32,
}

impl Queue {
    /// The CPU's share is measured, unless it is given.
    pub fn new(share: Option<f64>) -> Self {
        Self { share: share.unwrap_or(0.0), settled: share.is_some(), alone: 0.0, losses: 0 }
    }

    /// The part of the tasks that the CPU draws.
    pub fn share(&self) -> f64 {
        self.share
    }

    /// Takes the times at the present share, and returns whether that has changed.
    pub fn redraw(&mut self, spell: Spell) -> bool {
        if self.settled {
            return false;
        }
        if self.share == 0.0 {
            (self.share, self.alone) = (FIRST_SHARE, spell.wall);
            return true;
        }
        self.losses = if spell.wall < self.alone { 0 } else { self.losses + 1 };
        // The CPU's time has a fixed part, so this approaches the balance from one side.
        let speeds = [MARGIN * self.share / spell.host, (1.0 - self.share) / spell.device];
        let balanced = (speeds[0] / (speeds[0] + speeds[1])).min(0.9);
        if self.losses >= PATIENCE || balanced < 0.5 * FIRST_SHARE {
            (self.share, self.settled) = (0.0, true);
            return true;
        }
        let moves = (balanced / self.share - 1.0).abs() > WORTH_MOVING;
        self.share = if moves { balanced } else { self.share };
        moves
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last step's seconds and the moves in 40 spells, where the device alone takes 1 and the CPU `slowness`. Any
    /// share also costs the CPU `fixed`, and the step `serial`.
    fn settle(slowness: f64, fixed: f64, serial: f64) -> (f64, usize) {
        let (mut queue, mut wall) = (Queue::new(None), 0.0);
        let spell = |spell: &u32| {
            let (share, noise) = (queue.share(), 1.0 + 0.01 * f64::from(7 * spell).sin());
            let (helps, device) = (f64::from(share > 0.0), 1.0 - share);
            let host = helps * fixed + share * slowness * noise;
            wall = host.max(device) + helps * serial;
            queue.redraw(Spell { host, device, wall })
        };
        let moves = (0..40).filter(spell).count();
        (wall, moves)
    }

    #[test]
    fn the_cpu_draws_what_it_can_finish_in_time() {
        for (slowness, fixed) in [(1.0, 0.0), (3.0, 0.1), (10.0, 0.2)] {
            let (wall, moves) = settle(slowness, fixed, 0.0);
            assert!(wall < 1.1 * (slowness + fixed) / (slowness + 1.0) && wall < 1.0, "{slowness}: {wall}");
            assert!(moves <= 6, "{slowness}: {moves}");
        }
    }

    #[test]
    fn a_cpu_that_does_not_pay_stops_drawing() {
        for (slowness, fixed, serial) in [(1000.0, 0.0, 0.0), (5.0, 1.5, 0.0), (30.0, 0.1, 0.1)] {
            assert_eq!(settle(slowness, fixed, serial).0, 1.0);
        }
    }
}
