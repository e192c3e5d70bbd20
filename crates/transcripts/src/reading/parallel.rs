//! Parallel work whose order does not matter.

use std::sync::{Mutex, PoisonError};

/// Runs `work` on each item, on at most `threads` threads that each own a scratch `S`.
pub fn in_parallel<T, S: Default>(
    items: impl ExactSizeIterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T, &mut S) + Sync,
) {
    let extra_threads = threads.min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items);
    let next_item = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let take_items = || {
        let mut scratch = S::default();
        while let Some(item) = next_item() {
            work(item, &mut scratch);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..extra_threads {
            scope.spawn(take_items);
        }
        take_items();
    });
}
