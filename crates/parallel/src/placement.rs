//! Which node each rank should run on, so that its messages cross few links.
//!
//! On a torus this is the segmented mapping of Maeyama et al. ("Optimizations of a spectral/finite
//! difference gyrokinetic code for improved strong scaling toward million cores"): the ranks of one
//! all-to-all fill a compact box, and boxes that exchange halos lie side by side, each axis of the
//! decomposition along an axis of the torus. Under switches, the nodes of one switch take the place
//! of the box.

use crate::ProcessGrid;
use crate::process_grid::replaced;
use std::fmt;

/// The most partners of a rank in one all-to-all whose distances are averaged.
const SAMPLED_PARTNERS: usize = 16;
/// About the most ranks whose messages are.
const SAMPLED_RANKS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Network {
    /// Nodes along each axis, numbered with the first axis fastest.
    Torus([usize; 3]),
    /// Runs of this many consecutive nodes share a switch, and the switches share another.
    Switches(usize),
}

/// How the ranks along one axis of a decomposition talk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    AllToAll,
    /// With both neighbours, around a ring.
    Ring,
    /// With both neighbours, along a line with ends.
    Line,
    /// With the partners of recursive doubling.
    Reduction,
}

/// The bytes that a rank sends along one axis in a step.
#[derive(Clone, Copy, Debug)]
pub struct Traffic {
    pub axis: usize,
    pub pattern: Pattern,
    pub bytes: f64,
}

/// The node of each rank.
pub struct Placement {
    nodes: Vec<usize>,
    network: Network,
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Network {
    /// The torus of this many nodes that is nearest to a cube.
    pub fn compact_torus(nodes: usize) -> Self {
        let shapes = ProcessGrid::all(nodes, [nodes; 3]).into_iter().map(|grid| grid.0);
        Self::Torus(shapes.min_by_key(|sides| sides.iter().sum::<usize>()).unwrap_or([1; 3]))
    }

    fn hops(&self, a: usize, b: usize) -> usize {
        match *self {
            Self::Torus(sizes) => {
                let [a, b] = [a, b].map(|node| ProcessGrid(sizes).position(node));
                (0..3).map(|n| a[n].abs_diff(b[n]).min(sizes[n] - a[n].abs_diff(b[n]))).sum()
            }
            Self::Switches(_) if a == b => 0,
            Self::Switches(nodes) if a / nodes == b / nodes => 2,
            Self::Switches(_) => 4,
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Torus([x, y, z]) => write!(out, "torus:{x}x{y}x{z}"),
            Self::Switches(nodes) => write!(out, "switch:{nodes}"),
        }
    }
}

impl std::str::FromStr for Network {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, sizes) = text.split_once(':').unwrap_or_default();
        let size = |size: &str| size.parse::<u16>().ok().filter(|&size| size > 0).map(usize::from);
        match (kind, sizes.split('x').map(size).collect::<Option<Vec<_>>>().as_deref()) {
            ("torus", Some(&[x, y, z])) => Ok(Self::Torus([x, y, z])),
            ("switch", Some(&[nodes])) => Ok(Self::Switches(nodes)),
            _ => Err("write torus:8x8x16 for a torus's nodes, or switch:32 for the nodes on each switch"),
        }
    }
}

/// One digit of a rank's position along an axis, and the dimension of the machine that holds it.
struct Digit {
    axis: usize,
    base: usize,
    /// 0 is within a node.
    dimension: usize,
}

/// Hands out the factors of a process grid to the dimensions of a machine.
struct Allotment<const N: usize> {
    left: [usize; N],
    room: [usize; 4],
    digits: Vec<Digit>,
}

impl<const N: usize> Allotment<N> {
    fn allot(&mut self, axis: usize, dimension: usize, most: usize) {
        let base = gcd(gcd(self.left[axis], self.room[dimension]), most);
        (self.left[axis], self.room[dimension]) = (self.left[axis] / base, self.room[dimension] / base);
        self.digits.extend((base > 1).then_some(Digit { axis, base, dimension }));
    }

    /// Gives each prime factor of an axis to the side of its box that is shortest so far.
    fn make_box(&mut self, axis: usize) {
        let mut sides = [1; 4];
        while let Some(prime) = (2..=self.left[axis]).find(|&factor| self.left[axis].is_multiple_of(factor)) {
            let roomy = (1..4).filter(|&dimension| self.room[dimension].is_multiple_of(prime));
            let Some(dimension) = roomy.min_by_key(|&dimension| sides[dimension]) else { return };
            sides[dimension] *= prime;
            self.allot(axis, dimension, prime);
        }
    }
}

impl Placement {
    /// What launchers do unless told otherwise: consecutive ranks fill one node after another.
    pub fn consecutive(ranks: usize, per_node: usize, network: Network) -> Self {
        Self { nodes: (0..ranks).map(|rank| rank / per_node).collect(), network }
    }

    /// The best of the segmented placements, or the consecutive one if that is better or if the
    /// ranks do not fill whole nodes, switches or the whole torus.
    pub fn segmented<const N: usize>(
        grid: ProcessGrid<N>,
        traffic: &[Traffic],
        per_node: usize,
        network: Network,
    ) -> Self {
        let ranks = grid.ranks();
        let sizes = match network {
            Network::Torus([x, y, z]) => [per_node, x, y, z],
            Network::Switches(nodes) => [per_node, nodes, ranks / per_node / nodes, 1],
        };
        let mut candidates = vec![Self::consecutive(ranks, per_node, network)];
        if sizes.iter().product::<usize>() == ranks {
            let bytes = |axis: usize| traffic.iter().filter(|t| t.axis == axis).map(|t| t.bytes).sum::<f64>();
            let mut axes: [usize; N] = std::array::from_fn(|axis| axis);
            axes.sort_by(|&a, &b| bytes(b).total_cmp(&bytes(a)));
            let turns = if matches!(network, Network::Torus(_)) { 0..3 } else { 0..1 };
            candidates.extend(turns.map(|turn| Self::arranged(grid, traffic, axes, sizes, turn, network)));
        }
        let scored = candidates.into_iter().map(|placement| (placement.mean_hops(grid, traffic), placement));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the consecutive placement is a candidate").1
    }

    /// `axes` are in falling order of traffic. The first that exchanges halos lies along the torus's
    /// axis `turn`.
    fn arranged<const N: usize>(
        grid: ProcessGrid<N>,
        traffic: &[Traffic],
        axes: [usize; N],
        sizes: [usize; 4],
        mut turn: usize,
        network: Network,
    ) -> Self {
        let mut allotment = Allotment { left: grid.0, room: sizes, digits: Vec::new() };
        let torus = matches!(network, Network::Torus(_));
        for axis in axes {
            allotment.allot(axis, 0, 0);
            if torus && traffic.iter().any(|t| t.axis == axis && t.pattern == Pattern::AllToAll) {
                allotment.make_box(axis);
            }
            let laid = allotment.left[axis] > 1;
            (0..3).for_each(|n| allotment.allot(axis, 1 + (turn + n) % 3, 0));
            turn += usize::from(torus && laid);
        }
        let node = |rank: usize| {
            let (mut position, mut place, mut strides) = (grid.position(rank), [0; 4], [1; 4]);
            for (index, &Digit { axis, base, dimension }) in allotment.digits.iter().enumerate() {
                let (digit, higher) = (position[axis] % base, position[axis] / base);
                // An axis that goes on in another dimension winds back and forth, so that its
                // neighbours stay adjacent.
                let next = allotment.digits.get(index + 1).filter(|next| next.axis == axis);
                let back = next.is_some_and(|next| next.dimension != dimension) && higher % 2 == 1;
                place[dimension] += strides[dimension] * if back { base - 1 - digit } else { digit };
                (position[axis], strides[dimension]) = (higher, strides[dimension] * base);
            }
            ProcessGrid(sizes).rank(place) / sizes[0]
        };
        Self { nodes: (0..grid.ranks()).map(node).collect(), network }
    }

    /// The links that a byte crosses, on average.
    pub fn mean_hops<const N: usize>(&self, grid: ProcessGrid<N>, traffic: &[Traffic]) -> f64 {
        // A stride with no factor in common with the grid meets every position along each axis.
        let stride = (self.nodes.len().div_ceil(SAMPLED_RANKS)..).find(|&n| gcd(n, self.nodes.len()) == 1).unwrap_or(1);
        let hops = |&Traffic { axis, pattern, bytes }: &Traffic| {
            let count = grid.0[axis];
            let offsets: Vec<usize> = match pattern {
                Pattern::AllToAll => (1..count).step_by(count.div_ceil(SAMPLED_PARTNERS) | 1).collect(),
                Pattern::Ring | Pattern::Line => vec![1],
                Pattern::Reduction => (0..usize::BITS).map(|n| 1 << n).take_while(|&n| n < count).collect(),
            };
            let (mut total, mut messages) = (0, 0);
            for (rank, &node) in self.nodes.iter().enumerate().step_by(stride) {
                let position = grid.position(rank);
                let partners = offsets.iter().map(|offset| match pattern {
                    Pattern::AllToAll | Pattern::Ring => (position[axis] + offset) % count,
                    Pattern::Line => position[axis] + offset,
                    Pattern::Reduction => position[axis] ^ offset,
                });
                for partner in partners.filter(|&partner| partner < count) {
                    total += self.network.hops(node, self.nodes[grid.rank(replaced(position, axis, partner))]);
                    messages += 1;
                }
            }
            bytes * total as f64 / f64::from(messages).max(1.0)
        };
        traffic.iter().map(hops).fold(0.0, |sum, hops| sum + hops)
            / traffic.iter().map(|t| t.bytes).sum::<f64>().max(1.0)
    }

    /// An Open MPI rank file, with hosts named by their place in the job's list and `threads` cores
    /// for each rank.
    pub fn rank_file(&self, threads: usize) -> String {
        let mut used = vec![0; self.nodes.iter().max().map_or(0, |last| last + 1)];
        let line = |(rank, &node): (usize, &usize)| {
            used[node] += threads;
            format!("rank {rank}=+n{node} slot={}-{}\n", used[node] - threads, used[node] - 1)
        };
        self.nodes.iter().enumerate().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRANSPOSE: Traffic = Traffic { axis: 0, pattern: Pattern::AllToAll, bytes: 4.0 };
    const HALO: Traffic = Traffic { axis: 1, pattern: Pattern::Ring, bytes: 1.0 };

    #[test]
    fn a_transpose_fills_a_cube_and_halos_go_to_the_next_one() {
        let (grid, network) = (ProcessGrid([8, 4, 4, 4]), Network::Torus([8, 8, 8]));
        let placement = Placement::segmented(grid, &[TRANSPOSE, HALO], 1, network);
        // The other corners of a cube of side one are 1, 1, 1, 2, 2, 2 and 3 links away.
        assert_eq!(placement.mean_hops(grid, &[TRANSPOSE]), 12.0 / 7.0);
        assert_eq!(placement.mean_hops(grid, &[HALO]), 2.0);
        // Around a ring of eight they are 1, 2, 3, 4, 3, 2 and 1.
        assert_eq!(Placement::consecutive(512, 1, network).mean_hops(grid, &[TRANSPOSE]), 16.0 / 7.0);
    }

    #[test]
    fn the_busiest_axis_stays_under_one_switch() {
        let (grid, busy) = (ProcessGrid([8, 4]), [Traffic { bytes: 0.1, ..TRANSPOSE }, HALO]);
        assert_eq!(Placement::segmented(grid, &busy, 1, Network::Switches(4)).mean_hops(grid, &[HALO]), 2.0);
    }

    #[test]
    fn every_node_gets_its_ranks_whatever_the_factors() {
        for network in [Network::Torus([6, 5, 4]), Network::Switches(10)] {
            for grid in ProcessGrid::all(360, [360; 3]) {
                let mut nodes = Placement::segmented(grid, &[TRANSPOSE, HALO], 3, network).nodes;
                nodes.sort_unstable();
                assert_eq!(nodes, Placement::consecutive(360, 3, network).nodes, "{grid:?}");
            }
        }
    }
}
