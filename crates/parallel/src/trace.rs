//! The timelines of all ranks, as one file.

use crate::{Communicator, Timeline};
use std::io::{self, Write};

impl Communicator {
    /// The same ranks, recording from a moment that they share.
    pub fn traced(&self) -> Self {
        self.any([false]);
        Self { timeline: Timeline::recording(self.ranks()), ..self.clone() }
    }

    /// Collects all ranks' events. The root gets what writes them, and says whether they stop early.
    pub fn take_trace(&self) -> Option<impl FnOnce(&mut dyn Write) -> io::Result<bool> + use<>> {
        let ranks = self.gather(self.timeline.text(self.rank()))?;
        Some(move |out: &mut dyn Write| {
            out.write_all(b"{\"traceEvents\": [\n")?;
            for (rank, (text, _)) in ranks.iter().enumerate() {
                let last = rank + 1 == ranks.len();
                out.write_all(if last { text.trim_end_matches([',', '\n']) } else { text }.as_bytes())?;
            }
            out.write_all(b"\n]}\n")?;
            Ok(ranks.iter().any(|(_, full)| *full))
        })
    }
}
