//! The archive's folder: its lock, its files, and changes to several of them that take effect together.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::{Output, OutputArgs, input};

use crate::index;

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

/// An archive that no other process changes meanwhile.
pub struct Folder {
    path: PathBuf,
    /// The folder for this run's own files.
    work: PathBuf,
    /// The lock ends with the process, however that ends. Windows cannot lock a folder, so it is on a file.
    /// An archive that only 0.1.0 has written to has none.
    _lock: Option<File>,
}

impl Folder {
    /// Creates the folder if need be, waits for other runs, and clears up after one that was killed.
    pub fn open(path: &Path) -> Result<Self> {
        Self::prepare(path).map_err(|error| Stop::writing(path.display(), &error))
    }

    fn prepare(path: &Path) -> io::Result<Self> {
        create_private(path)?;
        // Windows may refuse to truncate a file that another run has locked.
        let lock = File::options().write(true).create(true).truncate(false).open(path.join(LOCK))?;
        lock.lock()?;
        let folder = Folder { path: path.into(), work: path.join(WORK), _lock: Some(lock) };
        folder.put_in_place()?;
        if path.join(WORK).exists() {
            fs::remove_dir_all(path.join(WORK))?;
        }
        create_private(&path.join(WORK).join(STAGED))?;
        Ok(folder)
    }

    /// Opens an archive only to read it, once any update has ended. Its work is done in the temporary folder.
    pub fn view(path: &Path) -> Result<Self> {
        let lock = File::open(path.join(LOCK)).ok();
        if let Some(lock) = &lock {
            lock.lock_shared().map_err(|error| Stop::Failed(format!("{}: {error}", path.display())))?;
        }
        let failed = |error| Stop::writing(std::env::temp_dir().display(), &error);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let work = builder.prefix("weighbridge-").tempdir().map_err(failed)?.keep();
        let folder = Folder { path: path.into(), work, _lock: lock };
        create_private(&folder.scratch(STAGED)).map_err(failed)?;
        Ok(folder)
    }

    /// The path of a saved file, if there is one.
    pub fn saved(&self, name: &str) -> Option<PathBuf> {
        // A reader leaves in place what a killed run had made ready.
        let places = [self.path.join(READY).join(name), self.path.join(name)];
        places.into_iter().find(|path| !matches!(path.try_exists(), Ok(false)))
    }

    /// A path for a file that ends with the run.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.work.join(name)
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
        for folder in self.saved(READY).iter().chain([&self.path]) {
            for entry in fs::read_dir(folder).map_err(failed)? {
                let name = entry.map_err(failed)?.file_name();
                let Some(month) = name.to_str().and_then(month_named) else { continue };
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
        // If this fails in the archive, the next update does it.
        let _ = fs::remove_dir_all(&self.work);
    }
}

/// The month whose file would have this name.
fn month_named(name: &str) -> Option<&str> {
    let month = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending))?;
    format!("{month}-01").parse::<jiff::civil::Date>().is_ok().then_some(month)
}

/// Whether `path` is an archive's folder. 0.1.0 wrote no index, and a transcript may be named for a month, so
/// without an index the months' contents decide.
pub fn is_archive(path: &Path) -> bool {
    let Ok(entries) = fs::read_dir(path) else { return false };
    let is_month = |entry: &fs::DirEntry| entry.file_name().to_str().and_then(month_named).is_some();
    path.join(index::NAME).exists()
        || path.join(READY).join(index::NAME).exists()
        || entries.flatten().filter(is_month).any(|entry| begins_with_record(&entry.path()))
}

fn begins_with_record(path: &Path) -> bool {
    let Ok(file) = input::open(path) else { return false };
    let Some(Ok(line)) = BufReader::new(file).lines().next() else { return false };
    serde_json::from_str::<serde_json::Value>(&line)
        .is_ok_and(|json| json["v"].is_u64() && json["kind"].is_string())
}

/// The name of the file for a month that has none yet.
pub fn new_name(month: &str) -> String {
    format!("{month}{}", ENDINGS[0])
}

/// Creates a folder, and any above it, that only its owner may read.
pub fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
