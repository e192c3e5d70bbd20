//! What a line of the pipe can be, and how to tell.

use weighbridge_json::{Error, MAX_DEPTH, Scanner};

use crate::record::Mistyped;
use crate::{Record, VERSION};

/// What one line of input holds.
pub enum Entry<'r, 'a> {
    /// One thing that entered a context window.
    Record(&'r mut Record<'a>),
    /// The sums of many records, as JSON. Most stages only copy it; [`crate::Row::parse`] reads it.
    Row(&'a str),
    /// A line of a table that aggregate printed as JSON. It cannot be added up again.
    TableLine {
        /// It is from a whole report, which ends with rows that hold all its sums.
        in_report: bool,
    },
}

impl<'r, 'a> Entry<'r, 'a> {
    /// Tells what `line` is, from the `fields` that [`parse_fields`] found in it.
    pub(crate) fn of(line: &'a str, fields: &'r mut Record<'a>) -> Self {
        if fields.v.is_none() && fields.extra("table").is_some() {
            Entry::TableLine { in_report: fields.extra("report").is_some() }
        } else if fields.extra("by").is_some() && fields.extra("calls").is_some() {
            Entry::Row(line)
        } else {
            Entry::Record(fields)
        }
    }
}

/// Why a line could not be read.
#[derive(Debug, PartialEq)]
pub(crate) enum Fault {
    /// Only this line is lost.
    Line(String),
    /// The input is of the wrong sort, so every line would fail.
    Input(String),
}

/// Reads the scanner's line into `record`. Nearly every line is a record, so each is first read as one.
pub(crate) fn parse_fields<'a>(scanner: &mut Scanner<'a>, record: &mut Record<'a>) -> Result<(), Fault> {
    let mut mistyped = None;
    let scanned = scanner.object(|scanner, key| {
        if let Some(fault) = record.read_member(scanner, key)? {
            mistyped = Some(fault);
        } else if key == "v" {
            mistyped = record.read_in_order(scanner)?.or(mistyped);
        }
        Ok(())
    });
    check_syntax(scanner, scanned)?;
    if mistyped.is_some() {
        mistyped = crate::dataframe::read_numbers_as_text(scanner.text(), record);
    }
    crate::dataframe::drop_midnight(&mut record.day);
    check_is_ours(record)?;
    match mistyped {
        Some(Mistyped { key, expected }) => Err(Fault::Line(format!("`{key}` must be {expected}"))),
        None => Ok(()),
    }
}

/// Checks that the line was one JSON object, and nothing more.
fn check_syntax(scanner: &Scanner, scanned: Result<(), Error>) -> Result<(), Fault> {
    let line = scanner.text();
    if line == "{" {
        return Err(Fault::Input("pretty-printed JSON; put each record on one line with `jq -c .`".into()));
    }
    if line == "[" || line.starts_with("[{") {
        let advice = "a JSON array; put each record on a line of its own with `jq -c '.[]'`";
        return Err(Fault::Input(advice.into()));
    }
    if !line.starts_with('{') && is_sheet_heading(line) {
        let advice =
            "a CSV or TSV report, which cannot be read back; save rows with `--by FIELD --format json`";
        return Err(Fault::Input(advice.into()));
    }
    let cause = match scanned {
        _ if !line.starts_with('{') => "not a JSON object".into(),
        Err(Error::Cut) => "the record is cut short".into(),
        Err(Error::TooDeep) => format!("nested deeper than the limit of {MAX_DEPTH} levels"),
        // Python's `json.dumps` writes these for a data frame's gaps.
        Err(Error::Syntax) if is_at_non_finite(scanner) => "NaN and Infinity are not JSON; write null".into(),
        Err(Error::Syntax | Error::TooMany) => format!("invalid JSON at byte {}", scanner.position() + 1),
        Ok(()) if scanner.position() < line.len() => "more follows the record on its line".into(),
        Ok(()) => return Ok(()),
    };
    Err(Fault::Line(cause))
}

/// Whether `line` names the columns of a sheet that aggregate printed. A piece of a torn record may have such a
/// name too, but with a quote after it. The scanner has made each tab a space.
fn is_sheet_heading(line: &str) -> bool {
    let is_name = |word: &str| matches!(word, "usd_pct" | "net_pct" | "miss_pct" | "chars_pct" | "miss_usd");
    !line.contains('"') && line.split([',', ' ']).any(is_name)
}

fn is_at_non_finite(scanner: &Scanner) -> bool {
    let rest = scanner.text().get(scanner.position()..).unwrap_or("").trim_start_matches([' ', '-']);
    rest.starts_with("NaN") || rest.starts_with("Infinity")
}

/// Checks that the object is of a format that this program reads.
fn check_is_ours(record: &Record) -> Result<(), Fault> {
    if let Some(version) = record.v.filter(|&version| version > VERSION) {
        return Err(Fault::Input(format!(
            "format version {version} is newer than this program's {VERSION}; upgrade weighbridge"
        )));
    }
    let has_identity = record.id.is_some() && record.kind.is_some();
    if record.v.is_some() || has_identity || record.tool.is_some() {
        return Ok(());
    }
    if record.extra("type").is_some() || record.extra("sessionId").is_some() {
        return Err(Fault::Input("this is a transcript, not records; pass it through `pair` first".into()));
    }
    if !record.had.contains(&true) && record.extra("table").is_none() {
        return Err(Fault::Line("not a record: it has none of a record's fields".into()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sort_of(line: &str) -> Result<&'static str, Fault> {
        let mut fields = Record::default();
        parse_fields(&mut Scanner::new(line), &mut fields)?;
        Ok(match Entry::of(line, &mut fields) {
            Entry::Record(_) => "record",
            Entry::Row(_) => "row",
            Entry::TableLine { .. } => "table line",
        })
    }

    #[test]
    fn records_rows_and_table_lines_are_told_apart() {
        assert_eq!(sort_of(r#"{"v":1,"tool":"Read","table":"mine","by":"me"}"#), Ok("record"));
        assert_eq!(sort_of(r#"{"v":1,"by":["tool"],"tool":"Read","calls":2}"#), Ok("row"));
        assert_eq!(sort_of(r#"{"table":"tools","tool":"Read","calls":2}"#), Ok("table line"));
    }

    /// The record and the fault that `line` gives, without the places of errors.
    fn outcome(line: &str) -> String {
        let mut record = Record::default();
        let mut spare = String::new();
        let mut scanner =
            weighbridge_json::read_line(line.as_bytes(), weighbridge_json::Spelling::Original, &mut spare);
        match parse_fields(&mut scanner, &mut record) {
            Ok(()) => format!("{record:?}"),
            Err(fault) => format!("{fault:?}").replace(char::is_numeric, ""),
        }
    }

    #[test]
    fn the_quick_reader_agrees_with_the_scanner_on_any_one_changed_or_lost_character() {
        let members = concat!(
            r#""id":"é","kind":"request","demo":true,"chars":1234567890,"usd":-10.0123456789,"#,
            r#""charges":[{"billed_tokens":7,"day":"d","usd":0.5},{"billed_tokens":0}],"held":{"a":1,"b":20},"#,
            r#""savings":{"rtk":{"calls":1,"chars":2,"usd":3,"saved_chars":4,"saved_usd":5,"net_usd":6,"claim":"c"}},"#,
            r#""worlds":{"chosen_window":9,"main":[[0,0,1,2,3,4,5,6],[100,300,-1.5,0,0,0,0,0]]}}"#,
        );
        for (place, old) in members.char_indices() {
            for new in ["", "0", "9", "-", ".", "e", "\"", "\\", ",", ":", " ", "[", "]", "{", "}", "null"] {
                let changed = format!("{}{new}{}", &members[..place], &members[place + old.len_utf8()..]);
                // The space takes the line out of the stages' spelling, so the scanner reads all of it.
                let by_scanner = outcome(&format!(r#"{{"v":1, {changed}"#));
                assert_eq!(outcome(&format!(r#"{{"v":1,{changed}"#)), by_scanner, "{changed}");
            }
        }
    }

    #[test]
    fn the_message_says_what_to_write_for_nan() {
        let fault = Fault::Line("NaN and Infinity are not JSON; write null".into());
        assert_eq!(sort_of(r#"{"v":1,"usd": NaN}"#), Err(fault));
    }

    #[test]
    fn a_bad_record_loses_one_line_and_a_transcript_ends_the_run() {
        assert!(matches!(sort_of(r#"{"v":1,"chars":"many"}"#), Err(Fault::Line(_))));
        assert!(matches!(sort_of(r#"{"type":"user"}"#), Err(Fault::Input(_))));
    }
}
