//! Pipes results through the programs that a user's rules name, several at a time.
//!
//! A command comes from the rule file alone. Transcript text reaches it only on its stdin.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use weighbridge_cli::process::{self, Errors, Failure};
use weighbridge_cli::text::plural;

/// A program that has never answered is given up after so many timeouts. Otherwise one that waits for a
/// terminal would take its whole time for each of thousands of results.
const MAX_TIMEOUTS: u32 = 8;

/// The characters that a program printed for a text, or words that complete "the filter".
type Answer = Result<u64, String>;

/// One rule's `filter`.
struct Program {
    command: String,
    time_allowed: Duration,
    timeouts: AtomicU32,
    has_answered: AtomicBool,
}

impl Program {
    fn run(&self, text: &str) -> Answer {
        if self.timeouts.load(Relaxed) >= MAX_TIMEOUTS && !self.has_answered.load(Relaxed) {
            return Err("was given up, since it never answered in time".into());
        }
        // Its complaints could quote the transcript, once for every result.
        match process::run(&self.command, text.as_bytes(), self.time_allowed, Errors::Hidden) {
            Ok(output) => {
                self.has_answered.store(true, Relaxed);
                let output = String::from_utf8_lossy(&output);
                // Tools that work on lines end the last one, which does not make a result longer.
                let is_only_ended = output.strip_suffix('\n') == Some(text);
                Ok(if is_only_ended { text } else { &output }.chars().count() as u64)
            }
            Err(failure) => {
                if matches!(failure, Failure::TimedOut(_)) {
                    self.timeouts.fetch_add(1, Relaxed);
                }
                Err(format!("failed {failure}"))
            }
        }
    }
}

/// A program, with its answers for the records at hand and what has gone wrong with it.
pub struct Filter {
    program: Program,
    /// By text. An answer is empty from [`Filter::plan`] until [`run_planned`].
    answers: HashMap<String, OnceLock<Answer>>,
    /// How many results went unmeasured, by cause.
    faults: BTreeMap<String, u64>,
}

impl Filter {
    /// A filter that runs `command` in the shell.
    pub fn new(command: String, time_allowed: Duration) -> Self {
        let program = Program {
            command,
            time_allowed,
            timeouts: AtomicU32::new(0),
            has_answered: AtomicBool::new(false),
        };
        Filter { program, answers: HashMap::new(), faults: BTreeMap::new() }
    }

    /// Notes that `text` will be asked for.
    pub fn plan(&mut self, text: &str) {
        self.answers.entry(text.into()).or_default();
    }

    /// Forgets the answers, so that memory does not grow with the input.
    pub fn forget(&mut self) {
        self.answers.clear();
    }

    /// The characters that are left of `text`. `None` if the program failed. A text that was not planned is run now.
    pub fn measure(&mut self, text: &str) -> Option<u64> {
        let planned = self.answers.get(text).and_then(OnceLock::get).cloned();
        match planned.unwrap_or_else(|| self.program.run(text)) {
            Ok(chars) => Some(chars),
            Err(cause) => {
                self.note_fault(&cause);
                None
            }
        }
    }

    /// Counts a result that went unmeasured. `cause` completes "the filter".
    pub fn note_fault(&mut self, cause: &str) {
        *self.faults.entry(cause.into()).or_default() += 1;
    }

    /// A sentence for each way in which results went unmeasured.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        self.faults.iter().map(|(cause, &count)| {
            let command = &self.program.command;
            format!("nothing is saved on {}: the filter `{command}` {cause}", plural(count, "result"))
        })
    }
}

/// One text for one program.
struct Job<'a> {
    program: &'a Program,
    text: &'a str,
    answer: &'a OnceLock<Answer>,
}

/// Gets every planned answer, with a program running on each core.
pub fn run_planned<'a>(filters: impl Iterator<Item = &'a Filter>) {
    let mut jobs = Vec::new();
    for filter in filters {
        jobs.extend(filter.answers.iter().map(|(text, answer)| Job {
            program: &filter.program,
            text,
            answer,
        }));
    }
    // Much of a short run is spent waiting, so even one core has room for two.
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).max(2);
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..threads.min(jobs.len()) {
            scope.spawn(|| {
                while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)) {
                    job.answer.get_or_init(|| job.program.run(job.text));
                }
            });
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_never_answers_is_given_up() {
        let mut filter = Filter::new("sleep 60".into(), Duration::ZERO);
        for _ in 0..MAX_TIMEOUTS + 3 {
            assert_eq!(filter.measure("text"), None);
        }
        assert!(filter.faults().any(|fault| fault.contains("3 results") && fault.contains("given up")));
    }
}
