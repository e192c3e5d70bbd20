//! Works through a long table's rows on two threads.

use std::ops::Range;
use std::sync::mpsc::sync_channel;
use std::thread;

use weighbridge_cli::run::Result;

/// Enough rows to be worth passing between threads, and few enough to stay in the processor's cache.
const BLOCK: usize = 1024;

/// Calls `make` on each block of the `count` rows, and `take` on what that gives, in order. A second thread makes
/// every other block.
pub fn in_blocks<T: Send>(
    count: usize,
    make: impl Fn(Range<usize>) -> T + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    if count <= BLOCK {
        return take(make(0..count));
    }
    let blocks = || (0..count).step_by(BLOCK).map(|start| start..count.min(start + BLOCK));
    thread::scope(|scope| {
        let (sender, receiver) = sync_channel(1);
        let make = &make;
        scope.spawn(move || blocks().skip(1).step_by(2).try_for_each(|block| sender.send(make(block)).ok()));
        for block in blocks().step_by(2) {
            take(make(block))?;
            if let Ok(next) = receiver.recv() {
                take(next)?;
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use weighbridge_cli::run::Stop;

    use super::*;

    #[test]
    fn every_row_is_taken_once_and_in_order() {
        for count in [0, BLOCK, BLOCK + 1, 3 * BLOCK, 4 * BLOCK - 1] {
            let mut taken = Vec::new();
            let take = |rows| {
                taken.extend(rows);
                Ok(())
            };
            assert_eq!(in_blocks(count, |rows| rows, take), Ok(()));
            assert!(taken.into_iter().eq(0..count));
        }
    }

    #[test]
    fn a_closed_pipe_stops_both_threads() {
        assert_eq!(in_blocks(100 * BLOCK, |rows| rows, |_| Err(Stop::PipeClosed)), Err(Stop::PipeClosed));
    }
}
