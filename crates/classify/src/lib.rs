//! classify: adds line counts, and says what each call was for.

mod command;
mod families;
mod lexer;
mod target;

use std::borrow::Cow;
use std::path::PathBuf;

use weighbridge_cli::OutputArgs;
use weighbridge_cli::run::{Result, Status};
use weighbridge_record::call::{Input, Role, is_cat_family};
use weighbridge_record::{Record, Stage};
use weighbridge_shunt::command::{shape_of_call, shape_of_command};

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
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(clap::Args, Default)]
#[group(id = "classify")]
pub struct Options {
    /// Leave out `input`, `result` and `text`. Later stages give the same reports without them
    #[arg(long)]
    pub drop_text: bool,
    /// Add to or override the table of families (TOML)
    #[arg(long, value_name = "FILE", env = "WEIGHBRIDGE_FAMILIES")]
    pub families: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Status> {
    let classifier = Classifier::new(&args.options)?;
    let dropped: &[&str] = if args.options.drop_text { &Record::BODIES } else { &[] };
    weighbridge_record::filter(&args.files, &args.output, Stage::Classify, dropped, |record| {
        classifier.classify(record)
    })
}

pub struct Classifier {
    families: Families,
    drop_text: bool,
}

impl Classifier {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Classifier {
            families: Families::load(options.families.as_deref())?,
            drop_text: options.drop_text,
        })
    }

    pub fn classify(&self, record: &mut Record) {
        record.lines = record.count_lines();
        // Once the input is dropped, what was learnt from it stands.
        if record.is_call() && (record.input.is_some() || record.family.is_none()) {
            self.classify_call(record, &record.parsed_input().unwrap_or_default());
        }
        if self.drop_text {
            (record.input, record.result, record.text) = (None, None, None);
        }
    }

    fn classify_call<'a>(&self, record: &mut Record<'a>, input: &Input<'a>) {
        let (tool, role) = (record.tool.as_deref().unwrap_or_default(), record.role());
        let line = (role == Some(Role::Shell)).then(|| input.command()).flatten();
        let shape = match &line {
            Some(line) => shape_of_command(line).filter(|_| tool == "Bash"),
            None => shape_of_call(tool, input),
        };
        let command = line.as_deref().map(|line| command::describe(line, &self.families));
        record.family =
            Some(command.as_ref().map_or_else(|| self.families.of_tool(tool), |it| it.family).into());
        record.read_shape = shape.map(Into::into);
        record.bounded = (role == Some(Role::Read)).then_some(input.bounded);
        record.cat_family = line.as_deref().map(is_cat_family);
        record.piped = command.as_ref().map(|command| command.piped);
        record.redirected = command.as_ref().map(|command| command.redirected);
        record.to_file = command.as_ref().and_then(|command| command.to_file.then_some(true));
        record.via = command.as_ref().and_then(|command| command.via).map(Cow::Borrowed);
        (record.program, record.command, record.target) = match command {
            Some(command) => {
                (command.program, command.label.clone(), command.target.map(Cow::Owned).or(command.label))
            }
            None => (None, None, target::of_input(input)),
        };
    }
}
