//! Loops over the threads of the current pool, for items that are each worth a microsecond or more.
//!
//! Each use of rayon's iterators compiles its scheduler again, at about 10 kB of code. These loops share one copy.

use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

#[inline(never)]
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    if count == 1 || rayon::current_num_threads() == 1 {
        (0..count).for_each(work);
    } else {
        // Singly, so that a slow thread holds up no other.
        (0..count).into_par_iter().with_max_len(1).for_each(work);
    }
}

/// Calls `work` on each item. It allocates one slot for each.
pub fn for_each<T: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    let items = items.into_iter();
    let mut slots = Vec::with_capacity(items.size_hint().0);
    for item in items {
        slots.push(Mutex::new(Some(item)));
    }
    for_each_index(slots.len(), &|index| {
        let item = slots[index].lock().ok().and_then(|mut slot| slot.take());
        work(item.expect("each index comes once"));
    });
}

/// Calls `work` with the index and the values of each run of `len` values. A thread takes `group` runs at a time.
pub fn for_chunks<T: Send>(values: &mut [T], len: usize, group: usize, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    let tasks: Vec<Mutex<&mut [T]>> = values.chunks_mut(len * group).map(Mutex::new).collect();
    for_each_index(tasks.len(), &|task| {
        let mut values = tasks[task].lock().unwrap_or_else(PoisonError::into_inner);
        (task * group..).zip(values.chunks_mut(len)).for_each(|(index, chunk)| work(index, chunk));
    });
}

/// The same for single items.
pub fn for_items<T: Send>(items: &mut [T], group: usize, work: &(dyn Fn(usize, &mut T) + Sync)) {
    for_chunks(items, 1, group, &|index, item| work(index, &mut item[0]));
}

/// The results of `work` on each item, in the items' order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let (items, mut results) = (items.into_iter(), Vec::new());
    results.resize_with(items.len(), || None);
    for_each(items.zip(&mut results), |(item, result)| *result = Some(work(item)));
    results.into_iter().flatten().collect()
}

#[test]
fn each_item_is_worked_on_once_and_the_results_keep_their_order() {
    let mut calls = [0; 1000];
    let work = |(index, calls): (usize, &mut i32)| {
        *calls += 1;
        index
    };
    let results = crate::with_threads(3, || map(calls.iter_mut().enumerate(), work)).unwrap();
    assert!(calls == [1; 1000] && results.into_iter().eq(0..1000));
}
