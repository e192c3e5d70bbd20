//! Parallel work on items that do not wait for each other.

use std::sync::Mutex;

use crate::lock;

/// Runs `work` on each item, on at most `threads` threads that each own a scratch `S`.
pub fn for_each<T, S: Default>(
    items: impl ExactSizeIterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T, &mut S) + Sync,
) {
    let extra_threads = threads.min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items);
    let next_item = || lock(&queue).next();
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

/// What `work` makes of each item, in the items' order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    for_each(items.into_iter().zip(&mut results), threads, |(item, result), _: &mut ()| {
        *result = Some(work(item))
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_their_items_on_any_number_of_threads() {
        for threads in [1, 2, 8] {
            assert_eq!(map(0..500, threads, |number| number * 2), (0..1000).step_by(2).collect::<Vec<u32>>());
        }
    }
}
