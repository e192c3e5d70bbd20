//! Finds transcripts, puts them in the order in which they get credit, and reads them on all cores.

mod counts;
mod database;
mod discover;
mod elsewhere;
mod formats;
mod jobs;
mod line;
mod losses;
mod ordered;
mod pieces;
mod progress;
mod read;
mod selection;
mod settings;
mod snapshot;
mod survey;

use std::fs;
use std::path::Path;

pub use database::SessionRows;
pub use elsewhere::hint as hint_of_other_agents;
pub use settings::{Input, Settings};
use weighbridge_cli::run::{Result, Status};

use self::losses::Losses;
use self::progress::Progress;
use crate::agent::Reader;
use crate::agents::AGENTS;
use crate::event::Event;
use crate::sink::Events;
use crate::source::{Access, Source};
use crate::ties::Selection;
use crate::time::Time;

/// The sources of one run, in the order in which they will be read.
pub struct Transcripts<'s> {
    settings: &'s Settings<'s>,
    sources: Vec<Source>,
    /// The files that are not read, because they ended before the period.
    stale: Vec<std::path::PathBuf>,
    /// When the last of those ended.
    pub stale_until: Option<Time>,
    losses: Losses,
}

impl<'s> Transcripts<'s> {
    /// Looks for the sources. It fails if none was named and no default folder exists.
    pub fn find(settings: &'s Settings<'s>) -> Result<Self> {
        let mut losses = Losses::new(settings);
        let found = match settings.input {
            Input::Paths(paths) => discover::named(paths, &mut losses),
            Input::DefaultFolders(agent) => discover::in_default_folders(agent, &mut losses)?,
            Input::Text(text) => {
                vec![Source { access: Access::Memory(text.as_bytes().into()), ..Source::default() }]
            }
        };
        let survey = survey::survey(found, settings.since, settings.threads, &mut losses);
        losses.any_found = !survey.stale.is_empty();
        Ok(Transcripts {
            settings,
            sources: survey.sources,
            stale: survey.stale,
            stale_until: survey.stale_until,
            losses,
        })
    }

    /// Takes out the sources that cannot affect any record of the selected sessions, and returns them as a run of
    /// their own. `None` if that would be all of them, or none.
    pub fn set_aside(&mut self, selection: &dyn Selection) -> Option<Self> {
        let sources = selection::take_unneeded(&mut self.sources, selection, self.settings.threads)?;
        let mut losses = Losses::new(self.settings);
        losses.any_found = true;
        self.losses.any_found = true;
        Some(Transcripts { sources, stale: Vec::new(), losses, ..*self })
    }

    /// The size of the sources on disk. Streams count as empty.
    pub fn bytes(&self) -> u64 {
        self.sources.iter().map(|source| source.length).sum()
    }

    /// The key of each source, as a [`Place`](crate::Place) gives it.
    pub fn files(&self) -> impl Iterator<Item = crate::Key> {
        self.sources.iter().map(Source::key)
    }

    /// Whether the file at `path` is one of the sources, read or too old to be, under any name.
    pub fn includes(&self, path: &Path) -> bool {
        let Ok(real_path) = fs::canonicalize(path) else { return false };
        let Ok(file) = fs::metadata(path) else { return false };
        let is_same = |source: &Source| {
            let may_be_same = source.length == file.len() || matches!(source.access, Access::Rows(_));
            may_be_same && fs::canonicalize(&source.path).is_ok_and(|path| path == real_path)
        };
        let is_stale =
            || self.stale.iter().any(|path| fs::canonicalize(path).is_ok_and(|path| path == real_path));
        file.is_file() && (self.sources.iter().any(is_same) || is_stale())
    }

    /// Calls `receive` with every event, in order, and stops at its first error. Damage and files that
    /// cannot be read are reported on stderr, and show in the status.
    ///
    /// Threads take turns to call `receive`. Each calls `between_turns` after its own, while the next goes on.
    pub fn read(
        self,
        receive: &mut (dyn FnMut(Event) -> Result<()> + Send),
        between_turns: &(dyn Fn() + Sync),
    ) -> Result<Status> {
        let mut progress = Progress::new(self.settings.show_progress, self.bytes());
        let Transcripts { settings, sources, mut losses, .. } = self;
        let mut events = Events::new(receive);
        // A stream may hold several agents' transcripts, one after another.
        let mut readers: Vec<Box<dyn Reader>> = AGENTS.iter().map(|agent| agent.reader()).collect();
        let mut current = None;
        let consume = |mut batch: read::Batch| {
            if let Some(previous) = current.replace(batch.source)
                && previous != batch.source
            {
                finish(&mut readers, &sources[previous], &mut events, &mut losses);
            }
            let source = &sources[batch.source];
            events.file = source.key();
            for parsed in batch.lines.drain(..) {
                readers[parsed.agent].read(parsed.line, source, &mut events);
            }
            losses.note(source, &batch);
            progress.advance(batch.bytes);
            events.take_outcome()
        };
        read::read(&sources, settings.threads, settings.bodies, consume, between_turns)?;
        if let Some(last) = current {
            finish(&mut readers, &sources[last], &mut events, &mut losses);
        }
        events.take_outcome()?;
        drop(progress);
        Ok(losses.report())
    }
}

fn finish(readers: &mut [Box<dyn Reader>], source: &Source, events: &mut Events, losses: &mut Losses) {
    for reader in readers {
        reader.finish(source, events);
    }
    if events.take_missing_usage() {
        losses.missing_usage(source);
    }
    if events.take_undated() {
        losses.undated(source);
    }
}
