//! One line on a terminal, once a run has lasted a second.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

pub struct Progress {
    next: Option<Instant>,
    shown: bool,
    done: u64,
    total: u64,
}

impl Progress {
    pub fn new(wanted: bool, total: u64) -> Self {
        let next = (wanted && io::stderr().is_terminal()).then(|| Instant::now() + Duration::from_secs(1));
        Progress { next, shown: false, done: 0, total }
    }

    pub fn advance(&mut self, bytes: u64) {
        self.done += bytes;
        if self.next.is_some_and(|next| Instant::now() >= next) {
            // Compressed or piped input has no known total.
            let of = if self.done <= self.total {
                format!(" of {}", self.total / 1_000_000)
            } else {
                String::new()
            };
            let _ = write!(io::stderr(), "\rreading transcripts: {}{of} MB\x1b[K", self.done / 1_000_000);
            (self.next, self.shown) = (Some(Instant::now() + Duration::from_millis(100)), true);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
