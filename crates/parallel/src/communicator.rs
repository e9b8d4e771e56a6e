//! Typed messages and collectives among a group of ranks.
//!
//! Slices of plain values travel as they lie in memory. Any other [`Message`] is serialised, and its
//! receive sizes itself. Every rank of a group must call its collectives in the same order.

use crate::timeline::Timeline;
use crate::transport::{Operation, Transport};
use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::sync::Arc;

/// A value that can be sent, heap and all.
pub trait Message: Serialize + DeserializeOwned {}
impl<T: Serialize + DeserializeOwned> Message for T {}

/// A group of ranks. With one rank, collectives do nothing.
#[derive(Clone, Default)]
pub struct Communicator {
    pub(crate) transport: Option<Arc<dyn Transport>>,
    pub timeline: Timeline,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("a message can be written to memory");
    bytes
}

fn decode<T: Message>(bytes: &[u8]) -> T {
    ciborium::from_reader(bytes).expect("every rank runs the same program")
}

impl Communicator {
    /// This process alone.
    pub fn single() -> Self {
        Self::default()
    }

    /// This rank alone, on the same timeline.
    pub fn alone(&self) -> Self {
        self.with(None)
    }

    fn with(&self, transport: Option<Arc<dyn Transport>>) -> Self {
        Self { transport: transport.filter(|group| group.ranks() > 1), timeline: self.timeline.clone() }
    }

    pub fn rank(&self) -> usize {
        self.transport.as_ref().map_or(0, |group| group.rank())
    }

    pub fn ranks(&self) -> usize {
        self.transport.as_ref().map_or(1, |group| group.ranks())
    }

    /// Whether this is the first rank, which speaks for the group.
    pub fn is_root(&self) -> bool {
        self.rank() == 0
    }

    /// The ranks that give the same `colour`, in their present order.
    pub fn split(&self, colour: usize) -> Self {
        self.with(self.transport.as_ref().map(|group| group.split(colour)))
    }

    /// The ranks on this one's node.
    pub fn node(&self) -> Self {
        self.with(self.transport.as_ref().map(|group| group.node()))
    }

    /// Ends every rank at once, for a fault that the others cannot be told of.
    pub fn abort(&self, status: i32) -> ! {
        self.transport.as_ref().map_or_else(|| std::process::exit(status), |group| group.abort(status))
    }

    /// Sends and receives slices of agreed lengths, all at once. Those between one pair of ranks
    /// are matched in order. A rank cannot send to itself.
    pub fn exchange<T: Pod>(&self, sends: &[(usize, &[T])], receives: &mut [(usize, &mut [T])]) {
        let Some(group) = &self.transport else { return assert!(sends.is_empty() && receives.is_empty()) };
        let sends: Vec<(usize, &[u8])> = sends.iter().map(|(to, values)| (*to, cast_slice(values))).collect();
        let mut receives: Vec<(usize, &mut [u8])> =
            receives.iter_mut().map(|(from, values)| (*from, cast_slice_mut(values))).collect();
        let _span = self.timeline.message("exchange", sends.iter().map(|(_, bytes)| bytes.len()).sum());
        group.exchange(&sends, &mut receives, crate::background::in_background());
    }

    /// Sends a slice whose length the receiver need not know.
    pub fn send_slice<T: Pod>(&self, to: usize, values: &[T]) {
        self.exchange(&[(to, bytes_of(&(values.len() as u64))), (to, cast_slice(values))], &mut []);
    }

    pub fn receive_slice<T: Pod>(&self, from: usize) -> Vec<T> {
        let mut len = [0_u64];
        self.exchange(&[], &mut [(from, &mut len)]);
        let mut values = vec![T::zeroed(); len[0] as usize];
        self.exchange(&[], &mut [(from, &mut values)]);
        values
    }

    pub fn send<T: Message>(&self, to: usize, value: &T) {
        self.send_slice(to, &encode(value));
    }

    pub fn receive<T: Message>(&self, from: usize) -> T {
        decode(&self.receive_slice(from))
    }

    /// Gives each rank its piece of `outgoing`, and fills each piece of `incoming` from its rank.
    /// The pieces may differ in length.
    pub fn all_to_all<T: Pod>(&self, outgoing: Vec<&[T]>, mut incoming: Vec<&mut [T]>) {
        let (rank, ranks) = (self.rank(), self.ranks());
        assert!(outgoing.len() == ranks && incoming.len() == ranks);
        incoming[rank].copy_from_slice(outgoing[rank]);
        // Each rank starts with the next, so that they do not all send to one at a time.
        let sends: Vec<_> = (1..ranks).map(|n| (rank + n) % ranks).map(|to| (to, outgoing[to])).collect();
        let mut receives: Vec<_> = incoming.into_iter().enumerate().filter(|(from, _)| *from != rank).collect();
        self.exchange(&sends, &mut receives);
    }

    fn reduce_slice(&self, values: &mut [f64], operation: Operation) {
        if let Some(group) = &self.transport {
            let _span = self.timeline.message("reduce", size_of_val(values));
            group.reduce(values, operation);
        }
    }

    /// Replaces each value by its sum over all ranks.
    pub fn sum(&self, values: &mut [f64]) {
        self.reduce_slice(values, Operation::Sum);
    }

    /// Replaces each value by the largest of all ranks'.
    pub fn max(&self, values: &mut [f64]) {
        self.reduce_slice(values, Operation::Max);
    }

    /// Whether each condition holds on any rank. No rank returns before all have called.
    pub fn any<const N: usize>(&self, conditions: [bool; N]) -> [bool; N] {
        let mut values = conditions.map(f64::from);
        self.max(&mut values);
        values.map(|value| value > 0.0)
    }

    /// Gives every rank the root's value. Only the root calls `value`.
    pub fn broadcast<T: Message>(&self, value: impl FnOnce() -> T) -> T {
        let Some(group) = &self.transport else { return value() };
        let mut bytes = if self.is_root() { encode(&value()) } else { Vec::new() };
        let (_span, mut len) = (self.timeline.message("broadcast", bytes.len()), bytes.len() as u64);
        group.broadcast(bytes_of_mut(&mut len));
        bytes.resize(len as usize, 0);
        group.broadcast(&mut bytes);
        decode(&bytes)
    }

    /// Combines all ranks' values in their order, along a binomial tree, and gives the root the
    /// result. `combine` must be associative, and need not commute.
    pub fn reduce<T: Message>(&self, mut value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
        let (rank, mut distance) = (self.rank(), 1);
        while distance < self.ranks() {
            if rank & distance != 0 {
                self.send(rank - distance, &value);
                return None;
            }
            if rank + distance < self.ranks() {
                value = combine(value, self.receive(rank + distance));
            }
            distance *= 2;
        }
        Some(value)
    }

    pub fn all_reduce<T: Message>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let reduced = self.reduce(value, combine);
        self.broadcast(|| reduced.expect("the root has the result"))
    }

    /// Gives the root every rank's value, in their order.
    pub fn gather<T: Message>(&self, value: T) -> Option<Vec<T>> {
        self.reduce(vec![value], |earlier, later| earlier.into_iter().chain(later).collect())
    }

    pub fn all_gather<T: Message>(&self, value: T) -> Vec<T> {
        let gathered = self.gather(value);
        self.broadcast(|| gathered.unwrap_or_default())
    }

    /// Gives each rank `value(rank)`, as the root computes it.
    pub fn scatter<T: Message>(&self, mut value: impl FnMut(usize) -> T) -> T {
        if !self.is_root() {
            return self.receive(0);
        }
        (1..self.ranks()).for_each(|rank| self.send(rank, &value(rank)));
        value(0)
    }

    /// Fails on every rank if it has failed on any, so that none is left waiting. A rank with no
    /// error of its own makes one from the first message with `foreign`.
    pub fn agree<T, E: Display>(&self, result: Result<T, E>, foreign: impl FnOnce(String) -> E) -> Result<T, E> {
        if self.transport.is_none() || self.any([result.is_err()]) == [false] {
            return result;
        }
        let own = result.as_ref().err().map(|error| format!("on rank {}: {error}", self.rank()));
        let first = self.all_reduce(own, Option::or).unwrap_or_default();
        result.and_then(|_| Err(foreign(first)))
    }
}
