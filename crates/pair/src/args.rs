//! pair's command line.

use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use weighbridge_cli::OutputArgs;
use weighbridge_ledger::PriceArgs;
use weighbridge_record::paths::{names_project, project_of};
use weighbridge_record::session::{MIN_PREFIX, names_session};
use weighbridge_transcripts::{Selection, agent_names, hint_of_other_agents};

const EXAMPLES: &str = "Examples:
  pair --since 30d | classify | intercept | aggregate
  pair --no-text | classify | intercept | aggregate --by day
  pair --agent all | aggregate --by agent,model
  claude -p --output-format stream-json --verbose 'fix the build' | pair - | aggregate
  pair | jq -r 'select(.tool == \"Bash\") | [.usd, .input.command] | @tsv' | sort -rn | head";

/// Turn agent transcripts into records: one for each thing that entered a context window, with its cost
#[derive(clap::Parser)]
#[command(name = "pair", version, after_help = EXAMPLES)]
pub struct Args {
    /// What to read.
    #[command(flatten)]
    pub options: Options,
    /// Leave out the text of results and messages, for speed. Calls keep their input. Only what looks at that text is affected
    #[arg(long)]
    pub no_text: bool,
    /// Which prices to use.
    #[command(flatten)]
    pub prices: PriceArgs,
    /// Where to write.
    #[command(flatten)]
    pub output: OutputArgs,
}

/// The value of `--agent` that stands for every agent.
const ALL_AGENTS: &str = "all";

/// The books are kept by one thread at a time, so past this more threads only take memory.
const MAX_THREADS: usize = 8;

fn agent_choices() -> PossibleValuesParser {
    PossibleValuesParser::new(agent_names().chain([ALL_AGENTS]))
}

/// What to read. `weighbridge` takes these options too.
#[derive(clap::Args, Clone, Default)]
#[group(id = "pair")]
pub struct Options {
    /// Transcripts, folders of them, an archive's folder, or - for stdin [default: the agent's own folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Beside an archive, read the agent's own folder too. Each thing is counted once
    #[arg(long)]
    pub live: bool,
    /// Whose folder to read when no path is given
    #[arg(long, value_parser = agent_choices(), default_value = agent_names().next())]
    pub agent: String,
    /// Start here: 30d, 12h, 2w, today, 2026-09, 2026-09-01 or an RFC 3339 time
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Stop just before this time; a date means that day's start
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// The time zone of dates and days, such as Europe/Madrid, UTC or +02:00 [default: local]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub tz: Option<String>,
    /// Only this project: its folder's path, or the end of it. May be repeated
    #[arg(long, value_name = "NAME")]
    pub project: Vec<String>,
    /// Only this session: its id, or the first 8 characters or more. May be repeated
    #[arg(long, value_name = "ID")]
    pub session: Vec<String>,
    /// Read a small made-up sample instead of transcripts
    #[arg(long, conflicts_with = "paths")]
    pub demo: bool,
    /// Fail if any transcript line was lost to damage
    #[arg(long)]
    pub strict: bool,
    /// Say nothing about damaged lines or empty folders, and show no progress
    #[arg(short, long)]
    pub quiet: bool,
    /// Threads that read [default: one for each core, up to 8]
    #[arg(short = 'j', long, value_name = "N", env = "WEIGHBRIDGE_THREADS")]
    pub threads: Option<NonZero<u8>>,
}

impl Options {
    /// The agent whose folders to read, or `None` for all of them.
    pub(crate) fn only_agent(&self) -> Option<&str> {
        (self.agent != ALL_AGENTS).then_some(&self.agent)
    }

    /// A clause to add to a message that nothing matched, if a `--session` is too short to begin an id.
    pub fn hint_on_short_id(&self) -> String {
        if self.session.iter().all(|id| id.len() >= MIN_PREFIX) {
            return String::new();
        }
        format!("; --session takes a whole id, or its first {MIN_PREFIX} characters or more")
    }

    /// Another such clause, if only one agent's folder was read and another agent has transcripts.
    pub(crate) fn hint_on_other_agents(&self) -> String {
        let searched_agent = self.only_agent().filter(|_| self.paths.is_empty() && !self.demo);
        let hint = searched_agent.and_then(hint_of_other_agents);
        hint.map_or(String::new(), |hint| format!("; only one agent's transcripts were read, and {hint}"))
    }

    /// How many threads read transcripts.
    pub fn threads(&self) -> usize {
        match self.threads {
            Some(threads) => threads.get().into(),
            None => std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS)),
        }
    }

    /// Whether `--project` and `--session` let through a session that started in `folder`.
    pub fn selects(&self, folder: &str, session: &str) -> bool {
        self.fits_folder(folder) && self.fits_session(session)
    }

    /// Whether `--project` or `--session` was given.
    pub fn is_filtered(&self) -> bool {
        !self.project.is_empty() || !self.session.is_empty()
    }
}

impl Selection for Options {
    fn fits_session(&self, id: &str) -> bool {
        self.session.is_empty() || self.session.iter().any(|name| names_session(name, id))
    }

    fn fits_folder(&self, folder: &str) -> bool {
        self.project.is_empty() || self.project.iter().any(|name| names_folder(name, folder))
    }
}

/// A worktree goes by its project's name, and also by its own.
fn names_folder(name: &str, folder: &str) -> bool {
    names_project(name, folder) || names_project(name, &project_of(folder))
}
