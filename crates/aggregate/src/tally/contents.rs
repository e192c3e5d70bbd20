//! Content records one by one, for the tables that say what a session or a prompt brought in.

use std::cmp::Reverse;

use jiff::Timestamp;
use weighbridge_json::Str;
use weighbridge_record::time::parse_timestamp;
use weighbridge_record::{Json, Kind, Record, Usd};
use xxhash_rust::xxh3::xxh3_64;

use super::{Name, Requests};

/// A first line is cut to this many characters: a prompt may be one line of a megabyte.
const MAX_LINE_CHARS: usize = 200;

/// What is kept of content records.
#[derive(Clone, Copy, Default)]
pub struct Keeping {
    /// Every record. Otherwise only those with a title are, and only with `text`.
    pub all: bool,
    /// Titles and the first lines of prompts. Without this no transcript text is kept, so none can be shown.
    pub text: bool,
}

/// What a content record says. A field with no comment is described at the record's field of its name.
pub struct Content {
    /// A hash of the record's id.
    id: Option<u64>,
    pub time: Timestamp,
    pub session: Option<Name>,
    pub subagent: Option<Name>,
    pub turn: Option<Name>,
    pub kind: Option<Kind>,
    /// A call's tool, or else the record's kind.
    pub sort: Option<Name>,
    /// What tells it from others of its sort, and is safe to mail: a call's target, a tool's or a file's name.
    pub detail: Option<Name>,
    pub tokens: u64,
    pub rereads: u64,
    billed_tokens: u64,
    pub usd: Option<Usd>,
    /// The first line of a prompt.
    pub first_line: Option<Name>,
    pub title: Option<Name>,
}

/// The content records of one period. Their names belong to that period's [`Requests`].
pub struct Contents {
    /// After [`Contents::close`], in order of time and each once.
    pub all: Vec<Content>,
    keeping: Keeping,
}

impl Contents {
    /// An empty list.
    pub fn new(keeping: Keeping) -> Self {
        Contents { all: Vec::new(), keeping }
    }

    /// Keeps a content record, if it is wanted.
    pub fn add(&mut self, record: &Record, names: &mut Requests) {
        let has_wanted_title = self.keeping.text && record.title.is_some();
        if !self.keeping.all && !has_wanted_title {
            return;
        }
        let kind = record.known_kind();
        let sort = record.tool.as_deref().or(record.kind.as_ref().map(|kind| kind.as_str()));
        let details =
            [&record.target, &record.defines, &record.file, &record.skill, &record.server, &record.source];
        let may_show_text = self.keeping.text && kind == Some(Kind::Prompt);
        let mut line_of = |text: Option<Json>| {
            let text = Str::of(text.filter(|_| may_show_text)?.0)?.text();
            Some(names.intern(first_line(&text)?))
        };
        self.all.push(Content {
            first_line: line_of(record.text),
            title: line_of(record.title),
            id: record.id.as_ref().map(|id| xxh3_64(id.as_bytes())),
            time: record.ts.as_deref().and_then(parse_timestamp).unwrap_or_default(),
            session: names.name(&record.session),
            subagent: names.name(&record.subagent),
            turn: names.name(&record.turn),
            kind,
            sort: sort.map(|sort| names.intern(sort)),
            detail: details.into_iter().find_map(|detail| names.name(detail)),
            tokens: record.tokens.unwrap_or(0),
            rereads: record.rereads.unwrap_or(0),
            billed_tokens: record.billed_tokens.unwrap_or(0),
            usd: record.usd,
        });
    }

    /// Ends the input. Of records with one id, the most complete stays. The order that is left does not depend
    /// on the order of the input.
    pub fn close(&mut self, names: &Requests) {
        self.all.sort_unstable_by_key(|content| {
            let texts = [content.detail, content.first_line, content.title].map(|name| names.text(name));
            (content.id, Reverse((content.billed_tokens, content.tokens, content.usd, texts)))
        });
        self.all.dedup_by(|later, kept| later.id.is_some() && later.id == kept.id);
        self.all.sort_by_key(|content| content.time);
    }
}

/// The first line of `text` that is not blank, cut to [`MAX_LINE_CHARS`].
fn first_line(text: &str) -> Option<&str> {
    let line = text.trim_start().lines().next()?;
    let end = line.char_indices().nth(MAX_LINE_CHARS).map_or(line.len(), |(end, _)| end);
    Some(line[..end].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_line_skips_blank_lines_and_is_cut_between_characters() {
        assert_eq!(first_line("\n  \n fix it \r\nplease"), Some("fix it"));
        assert_eq!(first_line(" \n"), None);
        assert_eq!(first_line(&"é".repeat(500)), Some("é".repeat(MAX_LINE_CHARS).as_str()));
    }
}
