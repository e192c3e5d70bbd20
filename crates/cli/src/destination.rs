//! What an output's name leads to, and how a file is replaced in one step.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

/// Linux follows no more than this many links in one name.
const MAX_LINKS: usize = 40;

/// What a name given for output stands for.
pub(crate) enum Destination {
    /// A device, a pipe or an open descriptor. It is written in place, since a rename would destroy it.
    Stream(Box<dyn Write + Send>),
    /// A regular file, which may not exist yet. A link has been followed to what it points to.
    File(PathBuf),
}

impl Destination {
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let appending = || Ok(Destination::Stream(Box::new(File::options().append(true).open(path)?)));
        // Links are followed one at a time, because the last step from `/dev/stderr` leads to the log that
        // the shell opened, which then looks like any other file.
        let mut step = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(name)) = (step.parent(), step.file_name()) else { return appending() };
            let folder = fs::canonicalize(folder)?;
            if lists_descriptors(&folder) {
                let is_ours = fs::canonicalize("/dev/fd").is_ok_and(|ours| ours == folder);
                // Opened anew, these two would not share their position with the shell's other writers.
                return match name.to_str() {
                    Some("1") if is_ours => Ok(Destination::Stream(Box::new(io::stdout()))),
                    Some("2") if is_ours => Ok(Destination::Stream(Box::new(io::stderr()))),
                    _ => appending(),
                };
            }
            match fs::read_link(&step) {
                Ok(link) => step = folder.join(link),
                Err(_) if fs::metadata(&step).is_ok_and(|found| !found.is_file()) => return appending(),
                Err(_) => return Ok(Destination::File(step)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

/// Whether the entries of `folder`, a path without links, are a process's open descriptors.
fn lists_descriptors(folder: &Path) -> bool {
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// Who may read a file once it has been replaced.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// Only its owner.
    Private,
    /// Whoever could before. A new file goes by the umask.
    Unchanged,
}

/// The future contents of `target`. Until they are whole they are in a file with no name, which the system
/// removes however the process ends.
pub(crate) struct Replacement {
    pub(crate) draft: File,
    target: PathBuf,
}

impl Replacement {
    pub(crate) fn of(target: PathBuf) -> io::Result<Self> {
        let draft = tempfile::tempfile_in(target.parent().unwrap_or(&target))?;
        Ok(Replacement { draft, target })
    }

    /// Puts the draft in the target's place, in one step.
    pub(crate) fn commit(mut self, access: Access) -> io::Result<()> {
        // Only a file with a name can be renamed, so the draft is copied to one. Signals wait until that
        // name is gone again.
        #[cfg(unix)]
        let _held = HeldSignals::new()?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if access == Access::Unchanged {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        // A rename is atomic only within one file system.
        let folder = self.target.parent().unwrap_or(&self.target);
        let mut named = builder.prefix(".weighbridge-").tempfile_in(folder)?;
        if access == Access::Unchanged
            && let Ok(old) = fs::metadata(&self.target)
        {
            named.as_file().set_permissions(old.permissions())?;
        }
        self.draft.rewind()?;
        io::copy(&mut self.draft, named.as_file_mut())?;
        named.as_file().sync_all()?;
        named.persist(&self.target)?;
        Ok(())
    }
}

/// Makes the signals that end a process wait until this is dropped. It holds them for this thread, which is
/// the only one left when a run writes its file. A handler would instead undo `nohup`.
#[cfg(unix)]
struct HeldSignals {
    held_before: nix::sys::signal::SigSet,
}

#[cfg(unix)]
impl HeldSignals {
    fn new() -> io::Result<Self> {
        use nix::sys::signal::{SigSet, SigmaskHow, Signal};
        let ending = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT]);
        Ok(HeldSignals { held_before: ending.thread_swap_mask(SigmaskHow::SIG_BLOCK)? })
    }
}

#[cfg(unix)]
impl Drop for HeldSignals {
    fn drop(&mut self) {
        let _ = self.held_before.thread_set_mask();
    }
}

/// Gives the file at `path` these contents, whole or not at all. It keeps its permissions.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    match Destination::of(path)? {
        Destination::Stream(mut stream) => stream.write_all(contents),
        Destination::File(target) => {
            if fs::metadata(&target).is_ok_and(|old| old.permissions().readonly()) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            let mut replacement = Replacement::of(target)?;
            replacement.draft.write_all(contents)?;
            replacement.commit(Access::Unchanged)
        }
    }
}
