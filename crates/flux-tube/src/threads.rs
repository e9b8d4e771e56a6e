//! Loops that the threads share. Rayon's iterators are compiled anew for each closure and precision; behind these
//! functions they are compiled once.

use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

fn share(tasks: usize, work: &(dyn Fn(usize) + Sync)) {
    if tasks == 1 || rayon::current_num_threads() == 1 {
        (0..tasks).for_each(work);
    } else {
        // Singly, so that a slow thread holds up no other.
        (0..tasks).into_par_iter().with_max_len(1).for_each(work);
    }
}

/// Calls `work` with the index and the values of each run of `len` values. A thread takes `group` runs at a time.
pub fn for_chunks<T: Send>(values: &mut [T], len: usize, group: usize, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    let tasks: Vec<Mutex<&mut [T]>> = values.chunks_mut(len * group).map(Mutex::new).collect();
    share(tasks.len(), &|task| {
        let mut values = tasks[task].lock().unwrap_or_else(PoisonError::into_inner);
        (task * group..).zip(values.chunks_mut(len)).for_each(|(index, chunk)| work(index, chunk));
    });
}

/// The same for single items.
pub fn for_each<T: Send>(items: &mut [T], group: usize, work: &(dyn Fn(usize, &mut T) + Sync)) {
    for_chunks(items, 1, group, &|index, item| work(index, &mut item[0]));
}

/// The `value` of each index, in order.
pub fn map<T: Send>(indices: std::ops::Range<usize>, value: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    let mut values: Vec<Option<T>> = indices.clone().map(|_| None).collect();
    for_each(&mut values, 1, &|index, slot| *slot = Some(value(indices.start + index)));
    values.into_iter().flatten().collect()
}
