//! Cuts the sources into jobs of similar size.

use std::ops::Range;

use crate::source::{Access, Source};

/// About how much one job reads.
pub const JOB_BYTES: u64 = 4 << 20;
/// Opening a file costs about as much as parsing this many bytes.
const OPEN_BYTES: u64 = 16 << 10;
/// A guess at how many bytes an encoded file gives for each byte on disk.
const EXPANSION: u64 = 5;

/// The lines of a source that start within some of its bytes.
#[derive(Debug, PartialEq)]
pub struct Span {
    /// The source's position in the run.
    pub source: usize,
    /// Where the lines start. The last may end beyond it.
    pub bytes: Range<u64>,
}

/// What one thread reads in one go.
pub type Job = Vec<Span>;

/// Covers every source once, in order. A plain file of 9 MiB makes three jobs of 3 MiB, small files share a
/// job, and a source that can only be read from its start is never cut.
pub fn cut(sources: &[Source]) -> Vec<Job> {
    let mut jobs = Vec::new();
    let mut job = Job::new();
    let mut load = 0;
    for (number, source) in sources.iter().enumerate() {
        let size = match source.access {
            Access::Plain | Access::Rows(_) => source.length,
            Access::Encoded => source.length.saturating_mul(EXPANSION),
            Access::Stream | Access::Memory(_) => JOB_BYTES,
        };
        let parts = if source.access == Access::Plain { size.div_ceil(JOB_BYTES).max(1) } else { 1 };
        let part_size = size / parts;
        for part in 0..parts {
            if load + part_size > JOB_BYTES && !job.is_empty() {
                jobs.push(std::mem::take(&mut job));
                load = 0;
            }
            load += part_size + OPEN_BYTES;
            // The last part takes whatever a live file has gained.
            let end = if part + 1 == parts { u64::MAX } else { (part + 1) * part_size };
            job.push(Span { source: number, bytes: part * part_size..end });
        }
    }
    if !job.is_empty() {
        jobs.push(job);
    }
    jobs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(access: Access, length: u64) -> Source {
        Source { access, length, ..Source::default() }
    }

    #[test]
    fn a_large_plain_file_is_cut_evenly_and_its_end_stays_open() {
        let expected =
            [0..3 << 20, 3 << 20..6 << 20, 6 << 20..u64::MAX].map(|bytes| vec![Span { source: 0, bytes }]);
        assert_eq!(cut(&[source(Access::Plain, 9 << 20)]), expected);
    }

    #[test]
    fn small_files_share_a_job_and_an_encoded_file_stays_whole() {
        let jobs =
            cut(&[source(Access::Plain, 0), source(Access::Plain, 9), source(Access::Encoded, 9 << 20)]);
        let whole = |source| Span { source, bytes: 0..u64::MAX };
        assert_eq!(jobs, [vec![whole(0), whole(1)], vec![whole(2)]]);
    }
}
