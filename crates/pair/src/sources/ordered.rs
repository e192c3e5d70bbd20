//! Parallel work with results in order.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

/// How many results one job may have waiting.
const RESULTS_AHEAD: usize = 4;

/// Runs `work` on each job, on `threads` threads that each own a scratch `S`. `work` passes its results to
/// a function that returns false once they are no longer wanted. `consume` gets them on the calling thread,
/// job by job. Workers run only a few jobs ahead of it, which bounds memory.
pub fn ordered<J: Send, S: Default, T: Send, E>(
    jobs: Vec<J>,
    threads: usize,
    work: impl Fn(J, &mut S, &mut dyn FnMut(T) -> bool) + Sync,
    mut consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.min(jobs.len());
    let (announce, announced) = sync_channel(threads * 2);
    let queue = Mutex::new((jobs.into_iter(), Some(announce)));
    let next = || {
        let (jobs, announce) = &mut *queue.lock().ok()?;
        let Some(job) = jobs.next() else {
            *announce = None;
            return None;
        };
        let (sender, receiver) = sync_channel(RESULTS_AHEAD);
        announce.as_ref()?.send(receiver).ok().map(|()| (job, sender))
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let mut scratch = S::default();
                while let Some((job, sender)) = next() {
                    work(job, &mut scratch, &mut |result| sender.send(result).is_ok());
                }
            });
        }
        if threads == 0 { Ok(()) } else { announced.into_iter().flatten().try_for_each(&mut consume) }
    })
}
