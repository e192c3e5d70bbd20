//! Passes work on from one step to the next, so that two threads can be at different steps.

use std::collections::VecDeque;
use std::sync::Mutex;

use weighbridge_cli::lock;

/// Once more than this waits, a thread does that work, or waits to, rather than make more. This bounds memory
/// when whoever reads the records is slow.
const MAX_WAITING_BYTES: usize = 8 << 20;

/// Work that is done in the order in which it was pushed, by whichever thread is free.
///
/// One thread at a time books events and pushes what they finished. It then gives up its turn at the books and
/// calls [`Relay::help`], so the next thread can book while this one makes records.
pub struct Relay<T, W, E> {
    queue: Mutex<Queue<T, E>>,
    /// `None` once it has failed.
    work: Mutex<Option<W>>,
}

struct Queue<T, E> {
    items: VecDeque<T>,
    /// What the items hold that were pushed since it was last empty.
    bytes: usize,
    /// The work's error, until someone has been told.
    error: Option<E>,
}

impl<T, W: FnMut(T) -> Result<(), E>, E> Relay<T, W, E> {
    /// A relay that gives each item to `work`, until that fails.
    pub fn new(work: W) -> Self {
        let queue = Queue { items: VecDeque::new(), bytes: 0, error: None };
        Relay { queue: Mutex::new(queue), work: Mutex::new(Some(work)) }
    }

    /// Adds an item that holds about so many `bytes`, and returns the error of an earlier one.
    pub fn push(&self, item: T, bytes: usize) -> Result<(), E> {
        let mut queue = lock(&self.queue);
        queue.items.push_back(item);
        queue.bytes += bytes;
        queue.error.take().map_or(Ok(()), Err)
    }

    /// Does the waiting work, unless another thread is at it and is keeping up.
    pub fn help(&self) {
        let is_behind = lock(&self.queue).bytes > MAX_WAITING_BYTES;
        let work = if is_behind { Some(lock(&self.work)) } else { self.work.try_lock().ok() };
        if let Some(mut work) = work {
            self.drain(&mut work);
        }
    }

    /// Does all that is left, and returns the error that no push has.
    pub fn finish(self) -> Result<(), E> {
        self.drain(&mut lock(&self.work));
        lock(&self.queue).error.take().map_or(Ok(()), Err)
    }

    fn drain(&self, work: &mut Option<W>) {
        while let Some(do_item) = work
            && let Some(item) = self.pop()
        {
            if let Err(error) = do_item(item) {
                lock(&self.queue).error = Some(error);
                *work = None;
            }
        }
    }

    fn pop(&self) -> Option<T> {
        let mut queue = lock(&self.queue);
        let item = queue.items.pop_front();
        if queue.items.is_empty() {
            queue.bytes = 0;
        }
        item
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::time::Duration;

    use super::*;

    #[test]
    fn work_is_done_in_the_order_of_the_pushes_whoever_helps() {
        let mut done = Vec::new();
        let relay = Relay::new(|item: u32| {
            done.push(item);
            Ok::<(), ()>(())
        });
        let numbers = Mutex::new(0..5000);
        let push_next = || {
            let mut numbers = lock(&numbers);
            numbers.next().map(|number| relay.push(number, 100_000).unwrap())
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| std::iter::from_fn(push_next).for_each(|()| relay.help()));
            }
        });
        assert_eq!(relay.finish(), Ok(()));
        assert_eq!(done, (0..5000).collect::<Vec<_>>());
    }

    #[test]
    fn a_thread_cannot_go_on_pushing_while_much_waits_behind_slow_work() {
        let done = Mutex::new(Vec::new());
        let has_begun = Barrier::new(2);
        let relay = Relay::new(|item: u32| {
            if item == 1 {
                has_begun.wait();
                std::thread::sleep(Duration::from_millis(20));
            }
            lock(&done).push(item);
            Ok::<(), ()>(())
        });
        relay.push(1, 1).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| relay.help());
            has_begun.wait();
            relay.push(2, MAX_WAITING_BYTES + 1).unwrap();
            relay.help();
            assert_eq!(lock(&done).first(), Some(&1));
        });
    }

    #[test]
    fn an_error_ends_the_work_and_reaches_the_next_push_or_the_finish() {
        let relay = Relay::new(Err::<(), u32>);
        assert_eq!(relay.push(1, 1), Ok(()));
        assert_eq!(relay.push(2, 1), Ok(()));
        relay.help();
        assert_eq!(relay.push(3, 1), Err(1));

        let relay = Relay::new(Err::<(), u32>);
        assert_eq!(relay.push(1, 1), Ok(()));
        assert_eq!(relay.finish(), Err(1));
    }
}
