//! Progress and warnings on standard error: a bar on a terminal, plain lines anywhere else.

use crate::{Note, Progress};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

const BAR_LENGTH: u64 = 1000;

/// The rate of progress since the run began, or last went back.
#[derive(Default)]
struct Pace {
    /// The fraction that was done then, and the time.
    origin: Option<(f64, Duration)>,
    latest: f64,
}

impl Pace {
    /// The seconds that are left, if they can be told.
    fn remaining(&mut self, fraction: f64, now: Duration) -> Option<f64> {
        if fraction < 0.5 * std::mem::replace(&mut self.latest, fraction) {
            self.origin = None;
        }
        let (first, since) = *self.origin.get_or_insert((fraction, now));
        let (gained, elapsed) = (fraction - first, (now - since).as_secs_f64());
        // A sliver of progress says little of the rest, unless it has taken long.
        (gained > 0.1 * (1.0 - fraction) || gained > 0.0 && elapsed >= 120.0)
            .then(|| elapsed * (1.0 - fraction) / gained)
    }
}

pub struct Console {
    bar: Option<ProgressBar>,
    quiet: bool,
    started: Instant,
    pace: Pace,
    due: Duration,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}% {wide_msg}").expect("the template is valid");
        let bar = (!quiet && std::io::stderr().is_terminal()).then(|| ProgressBar::new(BAR_LENGTH).with_style(style));
        Self { bar, quiet, started: Instant::now(), pace: Pace::default(), due: Duration::ZERO }
    }

    pub fn note(&self, note: &Note) {
        let line = match note {
            _ if self.quiet => return,
            Note::Information(text) => text.clone(),
            Note::Warning(text) => format!("warning: {text}"),
        };
        match &self.bar {
            Some(bar) => bar.suspend(|| print_line(&line)),
            None => print_line(&line),
        }
    }

    /// Shows the progress if it is time to; finding it out may be costly.
    pub(crate) fn update(&mut self, progress: impl FnOnce() -> Progress) {
        let elapsed = self.started.elapsed();
        if self.quiet || elapsed < self.due {
            return;
        }
        let Progress { fraction, label } = progress();
        let remaining = self.pace.remaining(fraction, elapsed).map_or_else(String::new, |seconds| {
            // Nobody needs the seconds of a long wait.
            let rounded = if seconds > 120.0 { (seconds / 60.0).round() * 60.0 } else { seconds.ceil() };
            format!(", about {} left", humantime::format_duration(Duration::from_secs(rounded.min(1e9) as u64)))
        });
        if let Some(bar) = &self.bar {
            bar.set_position((fraction * BAR_LENGTH as f64) as u64);
            bar.set_message(label + &remaining);
            self.due = elapsed + Duration::from_millis(200);
        } else {
            print_line(&format!("{:3.0}% {label}{remaining}", 100.0 * fraction));
            // Lines thin out, so that a week-long job leaves a short log.
            self.due = elapsed + (elapsed / 5).clamp(Duration::from_secs(5), Duration::from_secs(600));
        }
    }

    pub(crate) fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

/// A closed or full standard error must not end the run.
fn print_line(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_starts_again_is_timed_from_there() {
        let mut pace = Pace::default();
        let mut left = |fraction: f64, seconds: u64| pace.remaining(fraction, Duration::from_secs(seconds));
        assert_eq!([left(0.0, 0), left(0.5, 300)], [None, Some(300.0)]);
        assert_eq!([left(0.0, 310), left(0.25, 910)], [None, Some(1800.0)]);
    }
}
