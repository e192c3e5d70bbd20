//! Cuts an attachment that lists skills, servers or files into one part for each.

use indexmap::IndexMap;
use weighbridge_json::{Str, member};
use weighbridge_record::call::mcp_server;

use crate::agent::read_list;
use crate::content::Subject;

const CLOSING_TAG: &str = "</system-reminder>";

/// A text by what its parts are about. The wording around them comes first, under `None`.
pub type Parts = IndexMap<Option<Subject>, String, foldhash::fast::RandomState>;

/// Cuts `text`, which was sent for the `attachment` (as JSON) of type `kind`. Every character is in one part.
///
/// A skill listing of `Skills:\n- pdf: Reads PDFs.\n- csv: Reads\ntables.` has three parts: `Skills:\n`
/// for no subject, `- pdf: Reads PDFs.\n` for `pdf`, and the last two lines for `csv`.
pub fn cut(kind: &str, attachment: &str, text: &str) -> Parts {
    let mut parts = Parts::default();
    parts.insert(None, String::new());
    match kind {
        "skill_listing" => cut_skills(text, &strings(attachment, "names"), &mut parts),
        "deferred_tools_delta" => cut_tool_names(text, &mut parts),
        "mcp_instructions_delta" => cut_instructions(text, attachment, &mut parts),
        "instructions" => cut_files(text, attachment, &mut parts),
        _ => add(&mut parts, string(attachment, "path").map(Subject::File), text),
    }
    parts
}

/// Whether attachments of this type say what their text is about.
pub fn has_subjects(kind: &str) -> bool {
    matches!(
        kind,
        "skill_listing"
            | "deferred_tools_delta"
            | "mcp_instructions_delta"
            | "instructions"
            | "nested_memory"
    )
}

fn add(parts: &mut Parts, subject: Option<Subject>, text: &str) {
    parts.entry(subject).or_default().push_str(text);
}

fn string(object: &str, key: &str) -> Option<String> {
    Some(Str::of(member(object, key)?)?.text().into_owned())
}

/// The JSON of each element of the list at `key`.
fn elements<'a>(object: &'a str, key: &str) -> Vec<&'a str> {
    let mut elements = Vec::new();
    if let Some(list) = member(object, key) {
        // The whole line has been scanned, so this is valid JSON.
        let _ = read_list(list, |scanner| scanner.raw().map(|json| elements.push(json)));
    }
    elements
}

fn strings(object: &str, key: &str) -> Vec<String> {
    elements(object, key).into_iter().filter_map(Str::of).map(|text| text.text().into_owned()).collect()
}

/// A skill runs from its `- name: description` line to the next skill's.
fn cut_skills(text: &str, names: &[String], parts: &mut Parts) {
    let mut current = None;
    for line in text.split_inclusive('\n') {
        if let Some(name) = skill_started_by(line, names) {
            current = Some(Subject::Skill(name.into()));
        } else if line.starts_with(CLOSING_TAG) {
            current = None;
        }
        add(parts, current.clone(), line);
    }
}

/// A description may have bullets of its own. Older versions log no `names` to tell them by.
fn skill_started_by<'a>(line: &'a str, names: &[String]) -> Option<&'a str> {
    let entry = line.strip_prefix("- ")?.trim_end();
    let label = entry.split_once(": ").map_or(entry.trim_end_matches(':'), |(label, _)| label);
    let name = label.split_once(" (").map_or(label, |(name, _)| name);
    let is_skill = if names.is_empty() {
        !name.is_empty() && !name.contains(' ')
    } else {
        names.iter().any(|known| known == name)
    };
    is_skill.then_some(name)
}

/// Each line is a tool's name.
fn cut_tool_names(text: &str, parts: &mut Parts) {
    for line in text.split_inclusive('\n') {
        add(parts, mcp_server(line).map(|server| Subject::Server(server.into())), line);
    }
}

fn cut_instructions(text: &str, attachment: &str, parts: &mut Parts) {
    let mut rest = text;
    for (name, block) in strings(attachment, "addedNames").iter().zip(strings(attachment, "addedBlocks")) {
        if let Some((before, after)) = rest.split_once(&block) {
            add(parts, None, before);
            add(parts, Some(Subject::Server(as_in_tool_names(name))), &block);
            rest = after;
        }
    }
    add(parts, None, rest);
}

/// A server's name as its tools spell it: `claude.ai Mail` is `claude_ai_Mail`.
fn as_in_tool_names(server: &str) -> String {
    let spelled = server.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
    if !server.starts_with("claude.ai ") {
        return spelled;
    }
    spelled.split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// A file runs from its heading, or else its content, to the next file's. The first has the opening words too.
fn cut_files(text: &str, attachment: &str, parts: &mut Parts) {
    let mut current = None;
    let mut start = 0;
    let mut searched = 0;
    for file in elements(attachment, "files") {
        let Some(path) = string(file, "path") else { continue };
        let content = string(file, "content").unwrap_or_default();
        let marks = [format!("Contents of {path}"), content.trim().to_owned()];
        let found = marks.iter().find_map(|mark| Some((searched + text[searched..].find(mark)?, mark.len())));
        let Some((at, length)) = found else { continue };
        if current.is_some() {
            add(parts, current, &text[start..at]);
            start = at;
        }
        current = Some(Subject::File(path));
        searched = at + length;
    }
    add(parts, current, &text[start..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bullet_in_a_description_starts_no_skill() {
        let text = "Skills:\n- kit:pdf: Reads\n- note: slowly\n- csv\n</system-reminder>";
        let parts = cut("skill_listing", r#"{"names":["kit:pdf","csv"]}"#, text);
        assert_eq!(parts[&None], "Skills:\n</system-reminder>");
        assert_eq!(parts[&Some(Subject::Skill("kit:pdf".into()))], "- kit:pdf: Reads\n- note: slowly\n");
        assert_eq!(parts[&Some(Subject::Skill("csv".into()))], "- csv\n");
    }

    #[test]
    fn a_server_is_spelled_as_in_its_tools_names() {
        assert_eq!(as_in_tool_names("plugin:my-kit:docs"), "plugin_my-kit_docs");
        assert_eq!(as_in_tool_names("claude.ai Mail (work)"), "claude_ai_Mail_work");
    }
}
