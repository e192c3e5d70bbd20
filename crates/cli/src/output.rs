//! Bytes out: stdout, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::run::{Result, Status, Stop, warn};

const FLUSH_SIZE: usize = 128 << 10;

#[derive(clap::Args, Default)]
pub struct OutputArgs {
    /// Write to FILE: atomically, readable only by you, and only if the run succeeds
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

enum Sink {
    Stream(Box<dyn Write + Send>),
    Replace(NamedTempFile, PathBuf),
}

pub struct Output {
    /// Append here, then call [`Output::flush_if_full`].
    pub buffer: Vec<u8>,
    sink: Sink,
    name: String,
}

impl Output {
    pub fn open(args: &OutputArgs) -> Result<Self> {
        let path = args.output.as_deref().filter(|path| !crate::input::is_stdin(path));
        let name = path.map_or("the output".into(), |path| path.display().to_string());
        let sink = path.map_or_else(|| Ok(stdout()), file).map_err(|error| Stop::writing(&name, &error))?;
        Ok(Output { buffer: Vec::new(), sink, name })
    }

    #[inline]
    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.buffer.len() < FLUSH_SIZE { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.drain().map_err(|error| Stop::writing(&self.name, &error))
    }

    fn drain(&mut self) -> io::Result<()> {
        let writer: &mut dyn Write = match &mut self.sink {
            Sink::Stream(stream) => stream,
            Sink::Replace(file, _) => file.as_file_mut(),
        };
        let written = writer.write_all(&self.buffer).and_then(|()| writer.flush());
        self.buffer.clear();
        written
    }

    /// Ends a run that went as `status` says, and passes that on.
    pub fn finish(mut self, status: Status) -> Result<Status> {
        match self.flush() {
            Err(Stop::PipeClosed) => return Ok(status),
            other => other?,
        }
        match self.sink {
            Sink::Stream(_) => {}
            Sink::Replace(..) if status == Status::Incomplete => {
                warn(&format!("{} was not written, because some input could not be read", self.name));
            }
            Sink::Replace(file, path) => {
                let kept = file.as_file().sync_all().and_then(|()| Ok(file.persist(path)?));
                kept.map_err(|error| Stop::writing(&self.name, &error))?;
            }
        }
        Ok(status)
    }
}

/// For libraries that write. [`Output::finish`] does the last flush.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= FLUSH_SIZE {
            self.drain()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn stdout() -> Sink {
    // A pipe holds 64 KiB by default, which makes neighbouring stages take turns instead of overlapping.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
    Sink::Stream(Box::new(io::stdout()))
}

fn file(path: &Path) -> io::Result<Sink> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) || path.starts_with("/dev/stdout") {
        return Ok(Sink::Stream(Box::new(File::options().append(true).open(path)?)));
    }
    // Replace what a link points to, not the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let temporary =
        tempfile::Builder::new().prefix(".weighbridge-").tempfile_in(path.parent().unwrap_or(&path))?;
    Ok(Sink::Replace(temporary, path))
}
