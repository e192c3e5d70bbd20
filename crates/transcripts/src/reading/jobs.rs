//! Cuts the sources into jobs of similar size.

use std::collections::VecDeque;
use std::ops::Range;

use weighbridge_cli::input;

use super::pieces::{Piece, Pieces};
use crate::source::{Access, Source};

/// About how much one job reads.
pub const JOB_BYTES: u64 = 4 << 20;
/// Opening a file costs about as much as parsing this many bytes.
const OPEN_BYTES: u64 = 16 << 10;
/// A guess at how many bytes an encoded file gives for each byte on disk.
const EXPANSION: u64 = 5;
/// Threads that take smaller files whole can decompress side by side. Behind a larger one they would stand idle,
/// because each holds back only a few results.
const SHARED_BYTES: u64 = 4 * JOB_BYTES;

/// The lines of a source that start within some of its bytes.
#[derive(Debug, PartialEq)]
pub struct Span {
    /// The source's position in the run.
    pub source: usize,
    /// Where the lines start. The last may end beyond it.
    pub bytes: Range<u64>,
}

/// What one thread parses in one go.
pub enum Job {
    /// Parts of sources, which it must read.
    Spans(Vec<Span>),
    /// A part of a stream, which was read when the job was taken.
    Piece {
        /// The source's position in the run.
        source: usize,
        /// What was read.
        piece: Piece,
    },
}

/// A step in the plan of a run.
#[derive(Debug, PartialEq)]
enum Step {
    /// One job.
    Spans(Vec<Span>),
    /// As many jobs as the source at this position turns out to have pieces.
    Shared(usize),
}

/// A source from which the threads are taking pieces.
struct OpenStream {
    source: usize,
    pieces: Pieces,
}

/// The jobs of a run, which cover every source once, in order. To take the next may wait for a stream.
pub struct Jobs<'a> {
    sources: &'a [Source],
    plan: VecDeque<Step>,
    shared: Option<OpenStream>,
}

impl<'a> Jobs<'a> {
    /// Plans the jobs, and opens nothing yet.
    pub fn new(sources: &'a [Source]) -> Self {
        Jobs { sources, plan: plan(sources).into(), shared: None }
    }
}

impl Iterator for Jobs<'_> {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        loop {
            if let Some(shared) = &mut self.shared
                && let Some(piece) = shared.pieces.next()
            {
                return Some(Job::Piece { source: shared.source, piece });
            }
            self.shared = None;
            match self.plan.pop_front()? {
                Step::Spans(spans) => return Some(Job::Spans(spans)),
                Step::Shared(source) => {
                    let pieces = Pieces::new(input::open(&self.sources[source].path));
                    self.shared = Some(OpenStream { source, pieces });
                }
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let is_known = self.shared.is_none() && self.plan.iter().all(|step| matches!(step, Step::Spans(_)));
        (self.plan.len(), is_known.then_some(self.plan.len()))
    }
}

/// About how many bytes a source gives to be parsed.
fn size(source: &Source) -> u64 {
    match source.access {
        Access::Plain | Access::Rows(_) => source.length,
        Access::Encoded => source.length.saturating_mul(EXPANSION),
        Access::Stream | Access::Memory(_) => JOB_BYTES,
    }
}

/// A plain file of 9 MiB makes three jobs of 3 MiB, and small files share a job. A stream is shared among the
/// threads, and so is an encoded file that is large, or is most of the input.
fn plan(sources: &[Source]) -> Vec<Step> {
    let total = sources.iter().map(size).fold(0, u64::saturating_add);
    let mut steps = Vec::new();
    let mut load = 0;
    for (number, source) in sources.iter().enumerate() {
        let size = size(source);
        let is_large = size > SHARED_BYTES.min(total / 2);
        if source.access == Access::Stream || (source.access == Access::Encoded && is_large) {
            steps.push(Step::Shared(number));
            continue;
        }
        let parts = if source.access == Access::Plain { size.div_ceil(JOB_BYTES).max(1) } else { 1 };
        let part_size = size / parts;
        for part in 0..parts {
            // The last part takes whatever a live file has gained.
            let end = if part + 1 == parts { u64::MAX } else { (part + 1) * part_size };
            let span = Span { source: number, bytes: part * part_size..end };
            match steps.last_mut() {
                Some(Step::Spans(spans)) if load + part_size <= JOB_BYTES => spans.push(span),
                _ => {
                    steps.push(Step::Spans(vec![span]));
                    load = 0;
                }
            }
            load += part_size + OPEN_BYTES;
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(access: Access, length: u64) -> Source {
        Source { access, length, ..Source::default() }
    }

    fn whole(sources: &[usize]) -> Step {
        Step::Spans(sources.iter().map(|&source| Span { source, bytes: 0..u64::MAX }).collect())
    }

    #[test]
    fn a_large_plain_file_is_cut_evenly_and_its_end_stays_open() {
        let expected = [0..3 << 20, 3 << 20..6 << 20, 6 << 20..u64::MAX]
            .map(|bytes| Step::Spans(vec![Span { source: 0, bytes }]));
        assert_eq!(plan(&[source(Access::Plain, 9 << 20)]), expected);
    }

    #[test]
    fn small_files_share_a_job_and_encoded_files_of_middling_size_stay_whole() {
        let encoded = source(Access::Encoded, 2 << 20);
        let sources = [source(Access::Plain, 0), source(Access::Plain, 9), encoded.clone(), encoded];
        assert_eq!(plan(&sources), [whole(&[0, 1]), whole(&[2]), whole(&[3])]);
    }

    #[test]
    fn threads_share_a_stream_and_an_encoded_file_that_is_large_or_alone() {
        let large = source(Access::Encoded, 9 << 20);
        let sources = [large.clone(), source(Access::Plain, 9), source(Access::Stream, 0), large];
        assert_eq!(plan(&sources), [Step::Shared(0), whole(&[1]), Step::Shared(2), Step::Shared(3)]);
        assert_eq!(plan(&[source(Access::Encoded, 1 << 20)]), [Step::Shared(0)]);
    }
}
