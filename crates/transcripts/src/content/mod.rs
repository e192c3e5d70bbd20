//! Measures content while its line is still at hand, so that the text need not be kept.

pub mod estimate;
pub mod evidence;
pub mod file_use;
mod media;
mod refusal;

use std::borrow::Cow;

use weighbridge_json::{Counts, Scanner, Str};

use self::estimate::{Estimate, Form};
use self::evidence::ReadEvidence;
use crate::key::Key;
use crate::subagent::SubagentReport;

/// jq 1.6 stops at 256 levels and counts an object's twice.
const DEEPEST_FOR_JQ: u32 = 120;

/// Whether records need their `result` and `text`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Bodies {
    /// Keep the text, and its measures.
    #[default]
    Keep,
    /// Keep only the measures.
    Drop,
}

/// The measures of some content, and its text if that is kept.
#[derive(Clone, Default)]
pub struct Body {
    /// The text as a JSON string.
    pub json: Option<Box<str>>,
    /// Its characters, with the base64 of images and documents.
    pub chars: u64,
    /// The lines of its text.
    pub lines: u32,
    /// How many images it has.
    pub images: u32,
    /// Its estimated tokens.
    pub estimate: Estimate,
    /// A hash of all of it.
    pub fingerprint: Key,
    /// The length of the text, whether or not it is kept.
    pub bytes: u32,
    /// What it says of a subagent's work, if it is a subagent's result or the notice of its end.
    pub subagent: Option<Box<SubagentReport>>,
    /// It is the note that Claude Code logs as a prompt when the person stops a response.
    pub is_interruption: bool,
    /// What it is about, where the transcript says.
    pub subject: Option<Box<Subject>>,
}

/// What a text is in the window for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// It lists or invokes this skill.
    Skill(String),
    /// It lists this MCP server's tools, or gives its instructions.
    Server(String),
    /// It is a result that loads deferred tools, all of this MCP server.
    LoadedServer(String),
    /// It is this file of instructions, such as a CLAUDE.md.
    File(String),
}

/// What is kept of a tool's result.
pub struct MeasuredResult {
    /// Its text and size.
    pub body: Body,
    /// What it shows about a file.
    pub shown: ReadEvidence,
}

/// Collects the blocks of one body.
#[derive(Default)]
pub struct Content<'a> {
    /// Escaped.
    text: Option<Cow<'a, str>>,
    non_text: NonText,
}

/// The measures of all that is not text, such as images.
#[derive(Clone, Copy, Default)]
struct NonText {
    chars: u64,
    images: u32,
    estimate: Estimate,
    fingerprint: Key,
}

impl<'a> Content<'a> {
    /// Content that starts with `text`, if there is any.
    pub fn of(text: Option<Str<'a>>) -> Self {
        Content { text: text.map(|text| text.escaped().into()), non_text: NonText::default() }
    }

    /// Content that is this decoded text.
    pub fn of_plain(text: &str) -> Self {
        let quoted = weighbridge_json::quote(text);
        Content { text: Some(quoted[1..quoted.len() - 1].to_owned().into()), non_text: NonText::default() }
    }

    /// Takes the text out, decoded. Everything else stays.
    pub fn take_plain(&mut self) -> String {
        let quoted = ["\"", &self.text.take().unwrap_or_default(), "\""].concat();
        Str::of(&quoted).map(|text| text.text().into_owned()).unwrap_or_default()
    }

    /// Adds the text and the unseen tokens of `other`, with nothing between.
    pub fn append(&mut self, other: &Content) {
        self.text.get_or_insert_default().to_mut().push_str(other.escaped());
        self.add_unseen(other.non_text.estimate);
    }

    /// Adds `text` on a new line.
    pub fn add_text(&mut self, text: Option<Str<'a>>) {
        let Some(text) = text else { return };
        match &mut self.text {
            None => self.text = Some(text.escaped().into()),
            Some(joined) => joined.to_mut().extend(["\\n", text.escaped()]),
        }
    }

    /// Adds an image, sized by its pixels.
    pub fn add_image(&mut self, base64: &str) {
        self.non_text.images += 1;
        self.add_encoded(base64, media::image(base64));
    }

    /// Adds a PDF, sized by its pages.
    pub fn add_document(&mut self, base64: &str) {
        self.add_encoded(base64, media::document(base64));
    }

    fn add_encoded(&mut self, base64: &str, estimate: Estimate) {
        self.non_text.chars += base64.len() as u64;
        self.non_text.fingerprint = self.non_text.fingerprint.and(base64);
        self.add_unseen(estimate);
    }

    /// Tokens that have no characters in the transcript.
    pub fn add_unseen(&mut self, estimate: Estimate) {
        self.non_text.estimate += estimate;
    }

    /// The text so far, with JSON's escapes.
    pub fn escaped(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// Measures the content as it is sent in `form`.
    pub fn finish(self, form: Form, bodies: Bodies) -> Body {
        let subagent = SubagentReport::of_notice(self.escaped());
        let is_interruption = self.escaped().starts_with("[Request interrupted by user");
        Body { subagent, is_interruption, ..self.body(&Counts::of_escaped(self.escaped()), form, bodies) }
    }

    /// Measures the content as a tool's result.
    pub fn finish_result(self, is_error: bool, bodies: Bodies) -> MeasuredResult {
        let counts = Counts::of_escaped(self.escaped());
        MeasuredResult {
            body: self.body(&counts, Form::Result, bodies),
            shown: ReadEvidence::read(self.escaped(), &counts, is_error),
        }
    }

    fn body(&self, counts: &Counts, form: Form, bodies: Bodies) -> Body {
        let mut estimate = self.non_text.estimate;
        estimate += Estimate::text(counts, form);
        Body {
            subagent: None,
            json: (bodies == Bodies::Keep).then(|| ["\"", self.escaped(), "\""].concat().into()),
            chars: self.non_text.chars + u64::from(counts.chars),
            lines: counts.lines() as u32,
            images: self.non_text.images,
            bytes: self.escaped().len() as u32,
            estimate,
            is_interruption: false,
            subject: None,
            fingerprint: self.non_text.fingerprint.and(self.escaped()),
        }
    }
}

/// Reads a call's input as compact JSON.
pub fn read_input<'a>(scanner: &mut Scanner<'a>) -> weighbridge_json::Result<Cow<'a, str>> {
    scanner.peek()?;
    scanner.spaced = false;
    let raw = scanner.raw()?;
    Ok(if scanner.spaced { weighbridge_json::compact(raw) } else { raw.into() })
}

/// `input` with any member that nests too deep for jq turned into a string of its JSON.
pub fn within_reach_of_jq(input: &str) -> Box<str> {
    if !is_too_deep(input) {
        return input.into();
    }
    if !input.starts_with('{') {
        return weighbridge_json::quote(input).into();
    }
    let mut members = Vec::new();
    weighbridge_json::members(input, |key, value| {
        let value = if is_too_deep(value) { weighbridge_json::quote(value) } else { value.into() };
        members.push(format!("\"{key}\":{value}"));
    });
    format!("{{{}}}", members.join(",")).into()
}

fn is_too_deep(json: &str) -> bool {
    // Each level takes two brackets, so nearly every input is cleared without being parsed.
    let levels = DEEPEST_FOR_JQ as usize;
    if json.len() < levels * 2 {
        return false;
    }
    if memchr::memchr2_iter(b'{', b'[', json.as_bytes()).take(levels).count() < levels {
        return false;
    }
    let mut scanner = Scanner::new(json);
    scanner.skip().is_ok() && scanner.deepest > DEEPEST_FOR_JQ
}
