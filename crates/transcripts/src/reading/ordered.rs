//! Parallel work with results in order.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use weighbridge_cli::lock;

/// How many results a thread may hold before it waits for their turn. This bounds memory.
const BACKLOG: usize = 3;
/// The turn once the consumer has failed. It is past every job, so no thread waits.
const STOPPED: usize = usize::MAX;

struct Consumer<C, E> {
    consume: C,
    /// The first error, once there is one.
    outcome: Result<(), E>,
}

/// Lets threads use one consumer, in the order of their jobs.
struct Turns<C, E> {
    /// The job whose results are next.
    turn: AtomicUsize,
    /// Held to sleep on `passed`, and to pass the turn on.
    sleeping: Mutex<()>,
    passed: Condvar,
    consumer: Mutex<Consumer<C, E>>,
}

/// A result that waits for its turn.
struct Waiting<T> {
    job: usize,
    result: T,
    ends_job: bool,
}

impl<C, E> Turns<C, E> {
    fn pass_to(&self, job: usize) {
        let _sleeping = lock(&self.sleeping);
        self.turn.store(job, Ordering::Release);
        self.passed.notify_all();
    }

    /// Consumes the results whose turn has come, and waits until no more than `keep` are left. Returns false
    /// once the consumer has failed.
    fn drain<T>(&self, backlog: &mut VecDeque<Waiting<T>>, keep: usize, between_turns: &impl Fn()) -> bool
    where
        C: FnMut(T) -> Result<(), E>,
    {
        let mut has_consumed = false;
        while let Some(waiting) = backlog.pop_front() {
            let is_early = || self.turn.load(Ordering::Acquire) < waiting.job;
            if is_early() && backlog.len() < keep {
                backlog.push_front(waiting);
                break;
            }
            drop(self.passed.wait_while(lock(&self.sleeping), |()| is_early()));
            let mut consumer = lock(&self.consumer);
            if consumer.outcome.is_err() {
                return false;
            }
            consumer.outcome = (consumer.consume)(waiting.result);
            if consumer.outcome.is_err() {
                self.pass_to(STOPPED);
            } else if waiting.ends_job {
                self.pass_to(waiting.job + 1);
            }
            has_consumed = true;
        }
        if has_consumed {
            between_turns();
        }
        self.turn.load(Ordering::Acquire) != STOPPED
    }
}

/// Runs `work` on each job, on `threads` threads that each own a scratch `S`, and gives the results to
/// `consume` in order. A long job can hand over results as it goes, and is told false once they are no longer
/// wanted.
///
/// For example, if job 0 hands over `a` and returns `b`, and job 1 returns `c`, then `consume` gets `a`, `b`,
/// `c`, even if job 1 ends first.
///
/// Each thread consumes its own results when their turn comes. They are then still in its core's cache, and
/// are freed where they were allocated; a separate consumer thread costs a third more processor time.
///
/// A thread that has consumed some results passes the turn on, and then calls `between_turns`.
pub fn ordered<J, S: Default, T, E: Send>(
    jobs: impl Iterator<Item = J> + Send,
    threads: usize,
    work: impl Fn(J, &mut S, &mut dyn FnMut(T) -> bool) -> T + Sync,
    consume: impl FnMut(T) -> Result<(), E> + Send,
    between_turns: impl Fn() + Sync,
) -> Result<(), E> {
    let extra_threads = threads.min(jobs.size_hint().1.unwrap_or(threads)).saturating_sub(1);
    let queue = Mutex::new(jobs.enumerate());
    let next_job = || lock(&queue).next();
    let turns = Turns {
        turn: AtomicUsize::new(0),
        sleeping: Mutex::new(()),
        passed: Condvar::new(),
        consumer: Mutex::new(Consumer { consume, outcome: Ok(()) }),
    };
    let take_jobs = || {
        let mut scratch = S::default();
        let mut backlog = VecDeque::new();
        while let Some((number, job)) = next_job() {
            let mut hand_over = |result, ends_job| {
                backlog.push_back(Waiting { job: number, result, ends_job });
                turns.drain(&mut backlog, BACKLOG, &between_turns)
            };
            let last = work(job, &mut scratch, &mut |result| hand_over(result, false));
            if !hand_over(last, true) {
                return;
            }
        }
        turns.drain(&mut backlog, 0, &between_turns);
    };
    std::thread::scope(|scope| {
        for _ in 0..extra_threads {
            scope.spawn(take_jobs);
        }
        take_jobs();
    });
    turns.consumer.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_on_any_number_of_threads() {
        for threads in [1, 2, 8] {
            let mut seen = Vec::new();
            let work = |job: u32, _: &mut (), hand_over: &mut dyn FnMut(u32) -> bool| {
                for part in 0..9 {
                    assert!(hand_over(job * 10 + part));
                }
                job * 10 + 9
            };
            let outcome: Result<(), ()> = ordered(
                0..100,
                threads,
                work,
                |result| {
                    seen.push(result);
                    Ok(())
                },
                || {},
            );
            assert_eq!(outcome, Ok(()));
            assert_eq!(seen, (0..1000).collect::<Vec<u32>>());
        }
    }

    #[test]
    fn the_first_error_stops_the_work() {
        let started = AtomicUsize::new(0);
        let mut seen = Vec::new();
        let work = |job: u32, _: &mut (), _: &mut dyn FnMut(u32) -> bool| {
            started.fetch_add(1, Ordering::Relaxed);
            job
        };
        let outcome = ordered(
            0..1000,
            4,
            work,
            |job| {
                seen.push(job);
                if job < 2 { Ok(()) } else { Err(job) }
            },
            || {},
        );
        assert_eq!(outcome, Err(2));
        assert_eq!(seen, [0, 1, 2]);
        assert!(started.into_inner() <= 3 + 4 * (BACKLOG + 1));
    }

    #[test]
    fn a_long_job_learns_that_its_results_are_not_wanted() {
        let work = |(): (), _: &mut (), hand_over: &mut dyn FnMut(u32) -> bool| {
            assert!(hand_over(0));
            assert!(!hand_over(1));
            2
        };
        assert_eq!(
            ordered(std::iter::once(()), 1, work, |part| if part == 0 { Ok(()) } else { Err(part) }, || {}),
            Err(1)
        );
    }
}
