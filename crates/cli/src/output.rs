//! Bytes out: stdout, or a file that is replaced whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::compression::Encoder;
use crate::destination::{Access, Destination, Replacement};
use crate::input;
use crate::run::{Result, Status, Stop, warn};

const FLUSH_SIZE: usize = 128 << 10;

/// The `--output` option of every command.
#[derive(clap::Args, Clone, Default)]
pub struct OutputArgs {
    /// Write to FILE: atomically, readable only by you, and only if the run succeeds. A name ending in .gz or
    /// .zst is compressed
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl OutputArgs {
    /// The file to write, unless that is stdout.
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// Fails if the file to write is one that this run has read so far, under any name.
    pub fn check_is_not_an_input(&self) -> Result<()> {
        match self.file() {
            Some(path) if input::was_read(path) => Err(Stop::Usage(format!(
                "-o {} is one of the files being read; write somewhere else",
                path.display()
            ))),
            _ => Ok(()),
        }
    }
}

/// Where a command's data goes. A file whose name ends in `.gz`, `.zst` or `.zstd` is compressed.
///
/// A file appears only when [`Output::finish`] is called. Dropping the output leaves the old file as it was.
pub struct Output {
    /// Append here, then call [`Output::flush_if_full`].
    pub buffer: Vec<u8>,
    encoder: Encoder,
    /// Absent for stdout, a device or a named pipe, which are written in place.
    replacement: Option<Replacement>,
    /// What messages call this output.
    name: String,
    /// The file that must not turn out to be an input, if there is one.
    guarded: OutputArgs,
}

impl Output {
    /// Opens the file that `args` names, or stdout if it names none or `-`. The file may be one that the run
    /// reads, so this is for a run that writes back all that it read; others use [`Output::open_apart`].
    pub fn open(args: &OutputArgs) -> Result<Self> {
        match args.file() {
            Some(path) => Self::create(path).map_err(|error| Stop::writing(path.display(), &error)),
            None => Ok(Self::stdout()),
        }
    }

    /// The same, but the run fails rather than replace a file that it reads, before this call or after.
    pub fn open_apart(args: &OutputArgs) -> Result<Self> {
        args.check_is_not_an_input()?;
        Ok(Output { guarded: args.clone(), ..Self::open(args)? })
    }

    fn new(encoder: Encoder, replacement: Option<Replacement>, name: String) -> Self {
        Output { buffer: Vec::new(), encoder, replacement, name, guarded: OutputArgs::default() }
    }

    fn stdout() -> Self {
        #[cfg(target_os = "linux")]
        crate::input::widen_pipe(io::stdout());
        let encoder = Encoder::Plain(Box::new(io::stdout()));
        Self::new(encoder, None, "the output".into())
    }

    fn create(path: &Path) -> io::Result<Self> {
        let name = path.display().to_string();
        match Destination::of(path)? {
            Destination::Stream(stream) => Ok(Self::new(Encoder::for_name(path, stream)?, None, name)),
            Destination::File(target) => {
                let replacement = Replacement::of(target)?;
                let encoder = Encoder::for_name(path, Box::new(replacement.draft.try_clone()?))?;
                Ok(Self::new(encoder, Some(replacement), name))
            }
        }
    }

    /// Writes the buffer out if it holds enough to be worth a system call.
    #[inline]
    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.buffer.len() < FLUSH_SIZE { Ok(()) } else { self.flush() }
    }

    /// Writes the buffer out, so that the next stage of a pipe sees it.
    pub fn flush(&mut self) -> Result<()> {
        self.send_buffer().map_err(|error| Stop::writing(&self.name, &error))
    }

    fn send_buffer(&mut self) -> io::Result<()> {
        let sent = self.encoder.send(&self.buffer);
        self.buffer.clear();
        sent
    }

    /// Ends a run that went as `status` says, and passes that on.
    ///
    /// After an incomplete run no file is written: it would replace a whole result with a part of one.
    pub fn finish(mut self, status: Status) -> Result<Status> {
        self.guarded.check_is_not_an_input()?;
        let written = self.send_buffer().and_then(|()| self.encoder.finish());
        match written.map_err(|error| Stop::writing(&self.name, &error)) {
            Ok(()) => {}
            Err(Stop::PipeClosed) => return Ok(status),
            Err(stop) => return Err(stop),
        }
        let Some(replacement) = self.replacement else { return Ok(status) };
        if status == Status::Incomplete {
            warn(&format!("{} was not written, because some input could not be read", self.name));
        } else {
            replacement.commit(Access::Private).map_err(|error| Stop::writing(&self.name, &error))?;
        }
        Ok(status)
    }
}

/// For libraries that write. [`Output::finish`] does the last flush.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= FLUSH_SIZE {
            self.send_buffer()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn write(path: &Path, text: &str, status: Status) {
        let mut output = Output::open(&OutputArgs { output: Some(path.into()) }).unwrap();
        output.write_all(text.as_bytes()).unwrap();
        assert_eq!(output.finish(status), Ok(status));
    }

    #[test]
    fn the_ending_chooses_the_compression_and_input_undoes_it() {
        let folder = tempfile::tempdir().unwrap();
        let zstd = b"\x28\xb5\x2f\xfd";
        for (name, start) in [("a", &b"{}"[..]), ("a.gz", b"\x1f\x8b"), ("a.zst", zstd), ("a.zstd", zstd)] {
            let path = folder.path().join(name);
            for text in [String::new(), "{}\n".repeat(FLUSH_SIZE)] {
                write(&path, &text, Status::Success);
                assert_eq!(io::read_to_string(crate::input::open(&path).unwrap()).unwrap(), text);
            }
            assert!(fs::read(&path).unwrap().starts_with(start), "{name}");
        }
    }

    #[test]
    fn an_incomplete_run_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        write(&path, "whole", Status::OverBudget);
        write(&path, "part", Status::Incomplete);
        assert_eq!(fs::read_to_string(&path).unwrap(), "whole");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
