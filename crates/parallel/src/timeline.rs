//! What every thread of every rank did and when, in the Trace Event format that Perfetto opens.

use serde_json::json;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Events kept from all ranks together. Their file is then about 200 MB, near what a browser can open.
const MOST_EVENTS: usize = 2_000_000;
const COMMUNICATION_THREAD: u32 = 1 << 20;
const DEVICE: u32 = COMMUNICATION_THREAD + 1;

#[derive(Clone, Copy)]
struct Event {
    name: &'static str,
    category: &'static str,
    thread: u32,
    start: Duration,
    end: Duration,
    bytes: Option<usize>,
}

struct Recording {
    origin: Instant,
    limit: usize,
    events: Mutex<Vec<Event>>,
}

/// One rank's events. The default one records nothing, at no cost.
#[derive(Clone, Default)]
pub struct Timeline(Option<Arc<Recording>>);

/// An event that ends when this is dropped.
pub struct Span<'a>(Option<(&'a Recording, Event)>);

impl Drop for Span<'_> {
    fn drop(&mut self) {
        if let Some((recording, event)) = self.0 {
            let end = recording.origin.elapsed();
            let mut events = recording.events.lock().unwrap_or_else(PoisonError::into_inner);
            if events.len() < recording.limit {
                events.push(Event { end, ..event });
            }
        }
    }
}

impl Timeline {
    /// One that records from now on, as one of so many ranks.
    pub(crate) fn recording(ranks: usize) -> Self {
        let recording = Recording { origin: Instant::now(), limit: MOST_EVENTS / ranks, events: Mutex::default() };
        Self(Some(Arc::new(recording)))
    }

    fn span(&self, name: &'static str, category: &'static str, bytes: Option<usize>) -> Span<'_> {
        Span(self.0.as_deref().map(|recording| {
            let thread = if crate::background::in_background() {
                COMMUNICATION_THREAD
            } else {
                rayon::current_thread_index().unwrap_or(0) as u32 + 1
            };
            let start = recording.origin.elapsed();
            (recording, Event { name, category, thread, start, end: start, bytes })
        }))
    }

    pub fn phase(&self, name: &'static str) -> Span<'_> {
        self.span(name, "phase", None)
    }

    pub fn is_recording(&self) -> bool {
        self.0.is_some()
    }

    /// A kernel or a transfer, on the device's own track.
    pub fn on_device(&self, name: &'static str, category: &'static str, bytes: usize) -> Span<'_> {
        let mut span = self.span(name, category, Some(bytes));
        span.0.iter_mut().for_each(|(_, event)| event.thread = DEVICE);
        span
    }

    pub(crate) fn wait(&self) -> Span<'_> {
        self.span("wait", "wait", None)
    }

    pub(crate) fn message(&self, name: &'static str, bytes: usize) -> Span<'_> {
        self.span(name, "message", Some(bytes))
    }

    /// This rank's events as JSON objects, each followed by a comma, and whether some were dropped.
    pub(crate) fn text(&self, rank: usize) -> (String, bool) {
        let Some(recording) = &self.0 else { return Default::default() };
        let events = std::mem::take(&mut *recording.events.lock().unwrap_or_else(PoisonError::into_inner));
        let threads: std::collections::BTreeSet<u32> = events.iter().map(|event| event.thread).collect();
        let label = |kind: &str, thread: u32, name: String| json!({ "ph": "M", "name": kind, "pid": rank + 1, "tid": thread, "args": { "name": name } });
        let labels = threads.iter().map(|&thread| match thread {
            COMMUNICATION_THREAD => label("thread_name", thread, "communication".into()),
            DEVICE => label("thread_name", thread, "device".into()),
            _ => label("thread_name", thread, format!("thread {}", thread - 1)),
        });
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        let spans = events.iter().map(|event| {
            json!({
                "ph": "X", "name": event.name, "cat": event.category, "pid": rank + 1, "tid": event.thread,
                "ts": microseconds(event.start), "dur": microseconds(event.end - event.start),
                "args": event.bytes.map_or(json!({}), |bytes| json!({ "bytes": bytes })),
            })
        });
        let all = [label("process_name", 0, format!("rank {rank}"))].into_iter().chain(labels).chain(spans);
        (all.map(|event| format!("{event},\n")).collect(), events.len() == recording.limit)
    }
}
