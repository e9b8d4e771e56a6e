//! How a run is spread over ranks, and what it will then need. docs/performance.md gives the measurements behind the model.

use case::{Refusal, within};
use parallel::ProcessGrid;
use parallel::placement::{Pattern, Traffic};

/// A cluster's network: bytes a second for each rank, and seconds for each message.
pub const BANDWIDTH: f64 = 5e9;
pub const LATENCY: f64 = 2e-6;

#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub ranks: usize,
    /// In each rank.
    pub threads: usize,
    /// Whether a thread communicates while the others compute.
    pub overlap: bool,
    /// Whether each rank has a device.
    pub offloaded: bool,
}

impl Resources {
    /// The grid of ranks that takes the fewest `seconds`, of those within the `limits` of the axes that agree with what
    /// the table `key` has `given`.
    pub fn fastest_grid<const N: usize>(
        self,
        (key, axes): (&str, [&str; N]),
        given: [Option<usize>; N],
        limits: [usize; N],
        seconds: impl Fn(ProcessGrid<N>) -> f64,
    ) -> Result<ProcessGrid<N>, Refusal> {
        for ((axis, given), limit) in axes.iter().zip(given).zip(limits) {
            within(&format!("{key}.{axis}"), given.unwrap_or(1), 1..=limit)?;
        }
        let fits = |grid: &ProcessGrid<N>| given.iter().zip(grid.0).all(|(given, own)| given.is_none_or(|n| n == own));
        let timed = ProcessGrid::all(self.ranks, limits).into_iter().filter(fits).map(|grid| (grid, seconds(grid)));
        timed.min_by(|a, b| a.1.total_cmp(&b.1)).map(|fastest| fastest.0).ok_or_else(|| {
            let most: Vec<_> = axes.iter().zip(limits).map(|(axis, limit)| format!("{limit} for {axis}")).collect();
            let fixed = if given.iter().any(Option::is_some) { format!(" as `{key}` asks") } else { String::new() };
            Refusal::new(
                key,
                format!("the run cannot be split over {} rank(s){fixed}", self.ranks),
                format!("the ranks must be a product of one number for each axis, at most {}", most.join(", ")),
            )
        })
    }
}

/// What the busiest rank needs for a step.
#[derive(Clone, Debug)]
pub struct Load {
    pub seconds: f64,
    /// Of memory.
    pub bytes: f64,
    pub traffic: Vec<Traffic>,
}

impl Load {
    /// Adds messages that nothing hides, which go in these many `rounds` among the `ranks` of their axis.
    pub fn sending(mut self, traffic: Traffic, ranks: usize, rounds: f64) -> Self {
        let messages = match traffic.pattern {
            Pattern::AllToAll => ranks as f64 - 1.0,
            Pattern::Ring | Pattern::Line => 2.0,
            Pattern::Reduction => 2.0 * (ranks as f64).log2(),
        };
        if ranks > 1 && traffic.bytes > 0.0 {
            self.seconds += traffic.bytes / BANDWIDTH + rounds * messages * LATENCY;
            self.traffic.push(traffic);
        }
        self
    }

    /// Of models that run in turn: the seconds for a step of each, and the one that needs the most memory.
    pub fn of_all(loads: impl Iterator<Item = Self>) -> (f64, Self) {
        let both = loads.map(|load| (load.seconds, load));
        let all = both.reduce(|a, b| (a.0 + b.0, if b.1.bytes > a.1.bytes { b.1 } else { a.1 }));
        all.expect("a run has a model")
    }
}

/// Estimates, for the busiest rank.
#[derive(Clone, Debug)]
pub struct Plan {
    pub resources: Resources,
    /// The names of the axes that the solver can split.
    pub axes: &'static [&'static str],
    /// The ranks along each of those, and then ones.
    pub decomposition: ProcessGrid<5>,
    /// The same in words.
    pub layout: String,
    /// Of the largest problem that is sure to be needed, on all ranks.
    pub unknowns: f64,
    /// Its seconds are zero if the ranks work apart.
    pub load: Load,
    /// Of the whole run.
    pub seconds: f64,
    /// Whether the run finds its own grid, step or end, which leaves these figures only a guide.
    pub adaptive: bool,
}

impl Plan {
    /// With the program and its stacks.
    pub fn memory_bytes(&self) -> f64 {
        14e6 + self.load.bytes
    }
}
