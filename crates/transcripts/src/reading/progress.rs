//! One line on a terminal, once a run has lasted a second.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const FIRST_DELAY: Duration = Duration::from_secs(1);
const REDRAW_DELAY: Duration = Duration::from_millis(100);
const MEGABYTE: u64 = 1_000_000;

/// Shows how many bytes have been read. Dropping it clears the line.
pub struct Progress {
    /// `None` if nothing is to be shown.
    next_draw: Option<Instant>,
    shown: bool,
    done: u64,
    total: u64,
}

impl Progress {
    /// Starts at none of `total` bytes. It stays silent unless it is `wanted` and stderr is a terminal.
    pub fn new(wanted: bool, total: u64) -> Self {
        let is_visible = wanted && io::stderr().is_terminal();
        Progress { next_draw: is_visible.then(|| Instant::now() + FIRST_DELAY), shown: false, done: 0, total }
    }

    /// Counts `bytes` more as read.
    pub fn advance(&mut self, bytes: u64) {
        self.done += bytes;
        if self.next_draw.is_none_or(|due| Instant::now() < due) {
            return;
        }
        // Compressed or piped input has no known total.
        let of_total =
            if self.done <= self.total { format!(" of {}", self.total / MEGABYTE) } else { String::new() };
        let _ = write!(io::stderr(), "\rreading transcripts: {}{of_total} MB\x1b[K", self.done / MEGABYTE);
        self.next_draw = Some(Instant::now() + REDRAW_DELAY);
        self.shown = true;
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
