//! What the report was asked to be, once the command line has been checked.

use std::path::Path;

use weighbridge_cli::input::bare_name;

use crate::groups::Order;

/// How a report is printed. A variant's doc comment is its text in `--help`.
#[allow(missing_docs)]
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Tsv,
    Csv,
    /// One object per row
    Json,
    #[value(alias = "md")]
    Markdown,
    /// One offline page
    Html,
    /// Stacks for flame graph tools
    Folded,
}

impl Format {
    /// The format that a file's name stands for: `Html` for `week.html` or `week.html.gz`.
    pub fn of_file(path: &Path) -> Option<Format> {
        // `bare_name` makes up an ending for a name that is not text.
        path.file_name()?.to_str()?;
        let (_, ending) = bare_name(path).rsplit_once('.')?;
        match ending.to_ascii_lowercase().as_str() {
            "html" | "htm" => Some(Format::Html),
            "md" | "markdown" => Some(Format::Markdown),
            "json" | "ndjson" | "jsonl" => Some(Format::Json),
            "csv" => Some(Format::Csv),
            "tsv" => Some(Format::Tsv),
            _ => None,
        }
    }

    /// Whether people read it, as opposed to programs.
    pub fn is_for_people(self) -> bool {
        matches!(self, Format::Table | Format::Markdown | Format::Html)
    }
}

/// What a report is made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout<'a> {
    /// Every table that the input allows.
    WholeReport,
    /// The table of this name.
    OneTable(&'static str),
    /// One row for each value of these fields.
    By(&'a [String]),
}

/// The options that tables and renderers go by.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// What to print.
    pub layout: Layout<'a>,
    /// The whole report is to be summed up in a few screens.
    pub is_summary: bool,
    /// How to print it.
    pub format: Format,
    /// The columns that plain text may fill.
    pub width: usize,
    /// The order of groups.
    pub order: Order<'a>,
    /// How many groups to keep.
    pub limit: Option<usize>,
    /// The line counts of the sizes table.
    pub thresholds: &'a [u64],
    /// The ratio for the article's estimate of tokens, if that is wanted.
    pub chars_per_token: Option<f64>,
    /// The moment that the change table compares across.
    pub split_at: Option<jiff::Timestamp>,
    /// Whose sums these are.
    pub label: Option<&'a str>,
    /// Sessions' titles and the first lines of prompts may be shown.
    pub shows_text: bool,
}

impl<'a> Settings<'a> {
    /// Whether no one table, and no `--by`, was asked for.
    pub fn is_whole_report(&self) -> bool {
        self.layout == Layout::WholeReport
    }

    /// The fields of `--by`, if any.
    pub fn by(&self) -> Vec<&'a str> {
        match self.layout {
            Layout::By(fields) => fields.iter().map(String::as_str).collect(),
            Layout::WholeReport | Layout::OneTable(_) => Vec::new(),
        }
    }
}
