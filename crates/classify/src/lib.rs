//! classify: adds line counts, and says what each call was for.

#![warn(missing_docs)]

mod command;
mod families;
mod invocation;
mod safe;
mod target;
mod windows;

use std::borrow::Cow;
use std::path::PathBuf;

use weighbridge_cli::OutputArgs;
use weighbridge_cli::run::{Result, Status};
use weighbridge_record::call::{CommandLine, Input, Role, is_cat_family};
use weighbridge_record::paths;
use weighbridge_record::{Record, Stage};
use weighbridge_shunt::command::{shape_of_call, shape_of_command};
use weighbridge_shunt::rule::HookedTool;

use crate::families::Families;

const EXAMPLES: &str = "Examples:
  pair --since 30d | classify | aggregate --by family
  pair | classify | jq -c 'select(.family == \"test\")' | aggregate --by command
  pair --since 7d | classify --drop-text | gzip > week.ndjson.gz";

/// Add line counts to records, and to each call its family, program and target
#[derive(clap::Parser)]
#[command(name = "classify", version, after_help = EXAMPLES)]
pub struct Args {
    /// Files of records, or - for stdin [default: stdin]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// How to classify.
    #[command(flatten)]
    pub options: Options,
    /// Where the records go.
    #[command(flatten)]
    pub output: OutputArgs,
}

/// The options that `classify` and `weighbridge` share.
#[derive(clap::Args, Default)]
#[group(id = "classify")]
pub struct Options {
    /// Leave out `input`, `updated_input`, `result`, `text` and `title`. Later stages give the same reports without them
    #[arg(long)]
    pub drop_text: bool,
    /// Add to or override the table of families (TOML)
    #[arg(long, value_name = "FILE", env = "WEIGHBRIDGE_FAMILIES")]
    pub families: Option<PathBuf>,
}

/// Runs classify as a filter, from the files or stdin to the output.
pub fn run(args: Args) -> Result<Status> {
    let classifier = Classifier::new(&args.options)?;
    let dropped: &[&str] = if args.options.drop_text { &Record::BODIES } else { &[] };
    let mut step = |record: &mut Record| classifier.classify(record);
    weighbridge_record::filter(&args.files, &args.output, Stage::Classify, dropped, &mut step)
}

/// The classify stage, one record at a time.
pub struct Classifier {
    families: Families,
    drop_text: bool,
}

impl Classifier {
    /// Loads the table of families. Fails if the user's file cannot be read or has a mistake.
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Classifier {
            families: Families::load(options.families.as_deref())?,
            drop_text: options.drop_text,
        })
    }

    /// Adds `lines` to a record, and to a call what it was for. Fields from an earlier run are replaced.
    pub fn classify(&self, record: &mut Record) {
        if record.is_request() {
            return;
        }
        record.lines = record.count_lines();
        // Once the input is dropped, what was learnt from it stands.
        if record.is_call() && (record.input.is_some() || record.family.is_none()) {
            self.classify_call(record, &record.parsed_input().unwrap_or_default());
        }
        if record.file.is_some() {
            record.target = record.file.clone();
        }
        let folder = record.project.as_deref().unwrap_or_default();
        if let Some(target) = &record.target
            && let Cow::Owned(path) = paths::normalized(target, folder)
        {
            record.target = Some(path.into());
        }
        if self.drop_text {
            record.body_lines = None;
            record.updated_input = None;
            record.input = None;
            record.result = None;
            record.text = None;
            record.title = None;
        }
    }

    fn classify_call<'a>(&self, record: &mut Record<'a>, input: &Input<'a>) {
        let role = record.role();
        record.bounded = (role == Some(Role::Read)).then_some(input.bounded);
        if role == Some(Role::Shell)
            && let Some(line) = input.command_line()
        {
            self.classify_command(record, &line);
        } else {
            self.classify_tool(record, input);
        }
    }

    /// Classifies a call by the shell command that it runs.
    fn classify_command(&self, record: &mut Record, command_line: &CommandLine) {
        let line = &*command_line.text;
        let shell = command_line.shell.unwrap_or_else(|| windows::likely_shell(record, line, &self.families));
        let is_hooked = record.tool.as_deref().and_then(HookedTool::named).is_some();
        let shape = if is_hooked { shape_of_command(line) } else { None };
        // Every hook is given the command as the model wrote it, but the output is that of what ran.
        let rewritten = record.updated_input.and_then(|json| Input::parse(json.0).command());
        let command = command::describe(rewritten.as_deref().unwrap_or(line), shell, &self.families);
        record.family = Some(command.family.into());
        record.read_shape = shape.map(Into::into);
        record.target = command.target.map(Cow::Owned).or_else(|| command.label.clone());
        record.program = command.program;
        record.command = command.label;
        record.via = command.via.map(Cow::Borrowed);
        record.cat_family = Some(is_cat_family(line));
        record.piped = Some(command.piped);
        record.redirected = Some(command.redirected);
        record.to_file = command.to_file.then_some(true);
        record.processed = command.processed.then_some(true);
        record.embeds = (line.contains("$(") || line.contains("<<")).then_some(true);
    }

    /// Classifies a call that runs no command, by its tool.
    fn classify_tool<'a>(&self, record: &mut Record<'a>, input: &Input<'a>) {
        let tool = record.tool.as_deref().unwrap_or_default();
        record.family = Some(self.families.of_tool(tool).into());
        record.read_shape = shape_of_call(tool, input).map(Into::into);
        record.target = target::of_input(tool, input);
        record.program = None;
        record.command = None;
        record.via = None;
        record.cat_family = None;
        record.piped = None;
        record.redirected = None;
        record.to_file = None;
        record.processed = None;
        record.embeds = None;
    }
}
