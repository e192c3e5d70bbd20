//! The record: one thing that entered a context window. docs/record.md gives each field's meaning.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};

use crate::call::{Input, Role};
use crate::field::{object, read_into};
use crate::{
    Field, Json, Kind, Named, ObjectWriter, ReadShape, Reason, Saving, Text, Usd, Value, Verdict, Word,
};

/// The format version of records and rows.
pub const VERSION: u64 = 1;

/// The `source` of a tool result whose call was never found.
pub const STRAY_RESULT: &str = "tool_result";

/// A stage that adds fields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Pair,
    Classify,
    Intercept,
}

object! {
    /// The part of a record's cost that fell on one day and model.
    Charge {
        always {
            billed_tokens: u64,
        }
        optional {
            day: Text<'a>,
            model: Text<'a>,
            usd: Usd,
            result_usd: Usd,
        }
    }
}

/// A sample for fitting the token estimate.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    pub tokens: u64,
    /// False if the response before it had a placeholder count, so that its size is an estimate.
    pub is_exact: bool,
}

pub type Getter = for<'r> fn(&'r Record<'_>) -> Option<Value<'r>>;

macro_rules! record {
    ($($stage:ident { $($field:ident: $type:ty,)* })*) => {
        #[derive(Clone, Debug, Default)]
        pub struct Record<'a> {
            $($(pub $field: Option<$type>,)*)*
            /// The keys and values of fields that no stage knows.
            pub extra: Vec<(&'a str, &'a str)>,
            /// pair's count of the body's lines. It is never written: it lets one process drop bodies early.
            pub body_lines: Option<u64>,
            /// How much the window grew when this result alone entered it. Never written: the fit reads it.
            pub growth: Option<Growth>,
            /// Which stages' fields the line had, nulls included.
            pub(crate) had: [bool; 3],
        }

        impl<'a> Record<'a> {
            /// The stage that adds the field `name`.
            pub fn stage_of(name: &str) -> Option<Stage> {
                match name {
                    $($(stringify!($field))|* => Some(Stage::$stage),)*
                    _ => None,
                }
            }

            /// Consumes the value of `key`. Returns what it should have been, if it has the wrong type.
            pub(crate) fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &'a str) -> Result<Option<&'static str>> {
                match key {
                    $($(stringify!($field) => {
                        self.had[Stage::$stage as usize] = true;
                        Ok((!read_into(scanner, &mut self.$field)?).then_some(<$type>::EXPECTED))
                    })*)*
                    _ => {
                        self.extra.push((key, scanner.raw()?));
                        Ok(None)
                    }
                }
            }

            /// Consumes the members that follow for as long as they are in the order that stages write them,
            /// which spares looking each key up. Returns a key whose value has the wrong type, and the right one.
            pub(crate) fn read_in_order(&mut self, scanner: &mut Scanner<'a>) -> Result<Option<(&'a str, &'static str)>> {
                $($(if scanner.eat_key(concat!(",\"", stringify!($field), "\":")) {
                    self.had[Stage::$stage as usize] = true;
                    if !read_into(scanner, &mut self.$field)? {
                        return Ok(Some((stringify!($field), <$type>::EXPECTED)));
                    }
                })*)*
                Ok(None)
            }

            pub(crate) fn write_fields(&self, stage: Stage, object: &mut ObjectWriter) {
                match stage {
                    $(Stage::$stage => {
                        $(if let Some(value) = &self.$field {
                            object.put_known(concat!('"', stringify!($field), "\":"), value);
                        })*
                    })*
                }
            }

            /// Whether a string can be the value of the field `name`.
            pub fn takes_text(name: &str) -> bool {
                let mut scanner = Scanner::new("\"\"");
                Record::default().read_member(&mut scanner, name).is_ok_and(|expected| expected.is_none())
            }

            /// Looks a field up by name once, for use on many records.
            pub fn getter(name: &str) -> Option<Getter> {
                match name {
                    $($(stringify!($field) => Some(|record| record.$field.as_ref()?.value()),)*)*
                    _ => None,
                }
            }
        }
    };
}

record! {
    Pair {
        v: u64,
        id: Text<'a>,
        kind: Word<'a, Kind>,
        ts: Text<'a>,
        day: Text<'a>,
        agent: Text<'a>,
        project: Text<'a>,
        session: Text<'a>,
        subagent: Text<'a>,
        subagent_type: Text<'a>,
        model: Text<'a>,
        demo: bool,
        source: Text<'a>,
        tool: Text<'a>,
        is_error: bool,
        images: u64,
        result_chars: u64,
        chars: u64,
        file_lines: u64,
        file_lines_min: u64,
        file_lines_max: u64,
        file_missing: bool,
        shunt_blocked: bool,
        shares_turn: bool,
        edited_later: bool,
        repeat: bool,
        tokens: u64,
        result_tokens: u64,
        measured: bool,
        rereads: u64,
        billed_tokens: u64,
        usd: Usd,
        result_usd: Usd,
        unpriced: Named<'a, u64>,
        charges: Vec<Charge<'a>>,
        context_tokens: u64,
        turn_usd: Usd,
        input: Json<'a>,
        result: Json<'a>,
        text: Json<'a>,
    }
    Classify {
        lines: u64,
        family: Text<'a>,
        program: Text<'a>,
        command: Text<'a>,
        via: Text<'a>,
        target: Text<'a>,
        bounded: bool,
        piped: bool,
        redirected: bool,
        to_file: bool,
        cat_family: bool,
        read_shape: Word<'a, ReadShape>,
    }
    Intercept {
        verdict: Word<'a, Verdict>,
        reason: Word<'a, Reason>,
        eligible: bool,
        min_lines: u64,
        savings: Named<'a, Saving<'a>>,
        sweep: Named<'a, Saving<'a>>,
    }
}

impl<'a> Record<'a> {
    /// The fields that hold transcript text.
    pub const BODIES: [&'static str; 3] = ["input", "result", "text"];

    /// The record's kind, if it is one of ours. A record with a tool and no kind is a call.
    pub fn known_kind(&self) -> Option<Kind> {
        match &self.kind {
            Some(kind) => kind.known(),
            None => self.tool.is_some().then_some(Kind::Call),
        }
    }

    /// Whether this is a tool call.
    pub fn is_call(&self) -> bool {
        self.known_kind() == Some(Kind::Call)
    }

    /// Whether this is a row of sums that aggregate wrote.
    pub fn is_row(&self) -> bool {
        self.extra("by").is_some() && self.extra("calls").is_some()
    }

    /// Whether this is a line of a table that aggregate printed as JSON. Those cannot be added up again.
    pub fn is_view(&self) -> bool {
        self.v.is_none() && self.extra("table").is_some()
    }

    pub fn extra(&self, name: &str) -> Option<&'a str> {
        let found = self.extra.iter().rfind(|(key, _)| weighbridge_json::key_text(key) == name);
        found.map(|&(_, value)| value).filter(|&value| value != "null")
    }

    pub fn role(&self) -> Option<Role> {
        Role::of(self.tool.as_deref()?)
    }

    pub fn parsed_input(&self) -> Option<Input<'a>> {
        self.input.map(|input| Input::parse(input.0))
    }

    /// The lines of the body, or the count that was left when the body was dropped.
    pub fn count_lines(&self) -> Option<u64> {
        let of_body = || Str::of(self.result.or(self.text)?.0).map(Str::lines);
        self.body_lines.or_else(of_body).or(self.lines).or(self.is_call().then_some(0))
    }

    /// Whether the command starts with the cat family: classify's answer, or else the same worked out now.
    pub fn is_cat_family(&self) -> Option<bool> {
        let of_input = || Some(crate::call::is_cat_family(&self.parsed_input()?.command()?));
        if self.family.is_some() { self.cat_family } else { of_input() }
    }

    /// classify's count, or else the same count made now.
    pub fn known_lines(&self) -> Option<u64> {
        self.lines.or_else(|| self.count_lines())
    }

    /// The value at `path`: a field, a field within one (`input.file_path`), or one worked out from others.
    pub fn get(&self, path: &str) -> Option<Value<'_>> {
        if let Some(getter) = Self::getter(path) {
            return getter(self);
        }
        if let Some(json) = self.extra(path) {
            return Value::of_json(json);
        }
        match path {
            "server" => crate::call::mcp_server(self.tool.as_deref()?).map(|name| Value::Text(name.into())),
            "role" => Some(Value::Text(Cow::Borrowed(self.role()?.name()))),
            _ => {
                let (parent, key) = path.rsplit_once('.')?;
                let Value::Nested(object) = self.get(parent)? else { return None };
                Value::of_json(weighbridge_json::member(object, key)?)
            }
        }
    }

    /// Whether reading `path` needs the text of results.
    pub fn needs_text(path: &str) -> bool {
        matches!(path, "result" | "text")
    }

    /// Appends pair's fields as one line.
    pub fn write_line(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::open(out);
        self.write_fields(Stage::Pair, &mut object);
        object.close_line();
    }
}
