//! What the executable prints about itself.

use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_cli::{Output, OutputArgs};

/// An executable that has a man page and completions.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Program {
    Weighbridge,
    Pair,
    Classify,
    Intercept,
    Aggregate,
}

impl Program {
    fn command(self) -> clap::Command {
        match self {
            Program::Weighbridge => crate::Args::command(),
            Program::Pair => weighbridge_pair::Args::command(),
            Program::Classify => weighbridge_classify::Args::command(),
            Program::Intercept => weighbridge_intercept::Args::command(),
            Program::Aggregate => weighbridge_aggregate::Args::command(),
        }
    }
}

/// Prints to stdout what `write` produces.
fn print(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<Status> {
    let mut output = Output::open(&OutputArgs::default())?;
    write(&mut output.buffer).map_err(|error| Stop::writing("the output", &error))?;
    output.finish(Status::Success)
}

/// Prints the built-in price table, or the prices in `file` in the same form.
pub fn prices(file: Option<&Path>) -> Result<Status> {
    let table = match file {
        Some(path) => weighbridge_ledger::price_file_as_toml(path)?,
        None => weighbridge_ledger::BUILT_IN_PRICES.into(),
    };
    print(|out| out.write_all(table.as_bytes()))
}

/// Prints the man page of `program`, as roff.
pub fn man(program: Program) -> Result<Status> {
    print(|out| clap_mangen::Man::new(program.command()).render(out))
}

/// Prints the script that makes `shell` complete the options of `program`.
pub fn completions(shell: clap_complete::Shell, program: Program) -> Result<Status> {
    let mut command = program.command();
    let name = command.get_name().to_owned();
    print(|out| {
        clap_complete::generate(shell, &mut command, name, out);
        Ok(())
    })
}
