//! The archive's folder: its lock, its files, and changes to several of them that take effect together.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};

use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::{Output, OutputArgs};

/// Holds a run's work. What a killed run left in it is thrown away.
const WORK: &str = ".work";
/// The folder in [`WORK`] that has the new files.
const STAGED: &str = "staged";
/// What [`STAGED`] is renamed to when it is complete. What a killed run left in it is put in place.
const READY: &str = ".ready";
const LOCK: &str = ".lock";
/// How a month's file may end. A new one gets the first.
const ENDINGS: [&str; 4] = [".ndjson.gz", ".ndjson.zst", ".ndjson.zstd", ".ndjson"];

/// A month in UTC, as `2026-09`.
pub type Month = String;

/// An archive that this process alone may change.
pub struct Folder {
    path: PathBuf,
    /// The lock ends with the process, however that ends.
    _lock: File,
}

impl Folder {
    /// Creates the folder if need be, waits for other runs, and clears up after one that was killed.
    pub fn open(path: &Path) -> Result<Self> {
        Self::prepare(path).map_err(|error| Stop::writing(path.display(), &error))
    }

    fn prepare(path: &Path) -> io::Result<Self> {
        create_private(path)?;
        let lock = File::create(path.join(LOCK))?;
        lock.lock()?;
        let folder = Folder { path: path.into(), _lock: lock };
        folder.put_in_place()?;
        if path.join(WORK).exists() {
            fs::remove_dir_all(path.join(WORK))?;
        }
        create_private(&path.join(WORK).join(STAGED))?;
        Ok(folder)
    }

    /// The path of a saved file, if there is one.
    pub fn saved(&self, name: &str) -> Option<PathBuf> {
        Some(self.path.join(name)).filter(|path| !matches!(path.try_exists(), Ok(false)))
    }

    /// A path for a file that ends with the run.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.path.join(WORK).join(name)
    }

    /// Where to write a file that [`commit`](Self::commit) is to save.
    pub fn staged(&self, name: &str) -> PathBuf {
        self.scratch(STAGED).join(name)
    }

    /// Opens [`staged`](Self::staged) for writing.
    pub fn stage(&self, name: &str) -> Result<Output> {
        Output::open(&OutputArgs { output: Some(self.staged(name)) })
    }

    /// The name of each saved month's file.
    pub fn months(&self) -> Result<BTreeMap<Month, String>> {
        let failed = |error| Stop::Failed(format!("{}: {error}", self.path.display()));
        let mut months = BTreeMap::new();
        for entry in fs::read_dir(&self.path).map_err(failed)? {
            let name = entry.map_err(failed)?.file_name().to_string_lossy().into_owned();
            let Some(month) = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) else { continue };
            if format!("{month}-01").parse::<jiff::civil::Date>().is_ok() {
                let mut names = ENDINGS.iter().map(|ending| format!("{month}{ending}"));
                months.extend(names.find(|name| self.saved(name).is_some()).map(|name| (month.into(), name)));
            }
        }
        Ok(months)
    }

    /// Saves all the staged files.
    pub fn commit(&self) -> Result<()> {
        let renamed = fs::rename(self.scratch(STAGED), self.path.join(READY));
        renamed.and_then(|()| self.put_in_place()).map_err(|error| Stop::writing(self.path.display(), &error))
    }

    fn put_in_place(&self) -> io::Result<()> {
        let Some(ready) = self.saved(READY) else { return Ok(()) };
        for entry in fs::read_dir(&ready)? {
            let entry = entry?;
            fs::rename(entry.path(), self.path.join(entry.file_name()))?;
        }
        fs::remove_dir(ready)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // If this fails, the next run does it.
        let _ = fs::remove_dir_all(self.path.join(WORK));
    }
}

/// The name of the file for a month that has none yet.
pub fn new_name(month: &str) -> String {
    format!("{month}{}", ENDINGS[0])
}

fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
