//! Parallel work with results in order.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// How many results a thread may hold before it waits for their turn. This bounds memory.
const BACKLOG: usize = 3;
const STOPPED: usize = usize::MAX;

struct Turns<C, E> {
    /// The job whose results are next.
    turn: AtomicUsize,
    /// Held to sleep on `passed`, and to pass the turn on.
    sleeping: Mutex<()>,
    passed: Condvar,
    consumer: Mutex<(C, Result<(), E>)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One thread's results that wait for their turn: the job, a result, and whether it is the job's last.
type Backlog<T> = VecDeque<(usize, T, bool)>;

impl<C, E> Turns<C, E> {
    fn pass_to(&self, job: usize) {
        let _sleeping = lock(&self.sleeping);
        self.turn.store(job, Ordering::Release);
        self.passed.notify_all();
    }

    /// Consumes the results whose turn has come, and waits until no more than `keep` are left. Returns false
    /// once the consumer has failed.
    fn drain<T>(&self, backlog: &mut Backlog<T>, keep: usize) -> bool
    where
        C: FnMut(T) -> Result<(), E>,
    {
        while let Some(&(job, ..)) = backlog.front() {
            let is_early = || self.turn.load(Ordering::Acquire) < job;
            if is_early() && backlog.len() <= keep {
                break;
            }
            drop(self.passed.wait_while(lock(&self.sleeping), |()| is_early()));
            let (consume, outcome) = &mut *lock(&self.consumer);
            let Some((_, result, is_last)) = backlog.pop_front().filter(|_| outcome.is_ok()) else {
                return false;
            };
            *outcome = consume(result);
            if outcome.is_err() || is_last {
                self.pass_to(if outcome.is_ok() { job + 1 } else { STOPPED });
            }
        }
        self.turn.load(Ordering::Acquire) != STOPPED
    }
}

/// Runs `work` on each job, on `threads` threads that each own a scratch `S`, and gives the results to
/// `consume` in order. A long job can hand over results as it goes, and is told false once they are no longer
/// wanted.
///
/// Each thread consumes its own results when their turn comes. They are then still in its core's cache, and
/// are freed where they were allocated; a separate consumer thread costs a third more processor time.
pub fn ordered<J: Send, S: Default, T, E: Send>(
    jobs: Vec<J>,
    threads: usize,
    work: impl Fn(J, &mut S, &mut dyn FnMut(T) -> bool) -> T + Sync,
    consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let helpers = threads.min(jobs.len()).saturating_sub(1);
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let (turn, sleeping, passed) = Default::default();
    let turns = Turns { turn, sleeping, passed, consumer: Mutex::new((consume, Ok(()))) };
    let take_jobs = || {
        let (mut scratch, mut backlog, next) = (S::default(), Backlog::new(), || lock(&queue).next());
        while let Some((number, job)) = next() {
            let mut hand_over = |result, is_last| {
                backlog.push_back((number, result, is_last));
                turns.drain(&mut backlog, BACKLOG)
            };
            let last = work(job, &mut scratch, &mut |result| hand_over(result, false));
            if !hand_over(last, true) {
                return;
            }
        }
        turns.drain(&mut backlog, 0);
    };
    std::thread::scope(|scope| {
        (0..helpers).for_each(|_| drop(scope.spawn(take_jobs)));
        take_jobs();
    });
    turns.consumer.into_inner().unwrap_or_else(PoisonError::into_inner).1
}
