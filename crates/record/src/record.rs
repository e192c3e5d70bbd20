//! The record: one thing that entered a context window. docs/record.md gives each field's meaning.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};

use crate::call::{Input, Role};
use crate::define_record::record;
use crate::field::{read_from, read_into};
use crate::worlds::Worlds;
use crate::{
    Charge, Field, Json, Kind, Lot, Miss, MissingCause, Named, ObjectWriter, Plain, Purpose, ReadShape,
    Reason, Saving, Stage, Text, Usd, Value, Verdict, Word,
};

/// The format version of records and rows.
pub const VERSION: u64 = 1;

/// The `source` of a tool result whose call was never found.
pub const STRAY_RESULT: &str = "tool_result";

/// The `source` of an `unlogged` record for requests that leave no line, such as a title's.
pub const SIDE_REQUESTS: &str = "side";

/// The `source` of the `baseline` record that is the system prompt.
pub const SYSTEM_PROMPT: &str = "system_prompt";

/// A sample for fitting the token estimate.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    /// How many tokens the window grew by.
    pub tokens: u64,
    /// False if the response before it had a placeholder count, so that its size is an estimate.
    pub is_exact: bool,
}

/// Gets one field of any record. See [`Record::getter`].
pub type Getter = for<'r> fn(&'r Record<'_>) -> Option<Value<'r>>;

/// Gets one field of any record, where that field is text. See [`Record::text_getter`].
pub type TextGetter = for<'r> fn(&'r Record<'_>) -> Option<&'r str>;

/// A member whose value is not of its field's type.
#[derive(Clone, Copy)]
pub(crate) struct Mistyped<'a> {
    pub key: &'a str,
    /// What the value should have been: "a string".
    pub expected: &'static str,
}

record! {
    Pair {
        /// The format version.
        v: u64,
        /// Stable and unique. For a call, its own id.
        id: Text<'a>,
        /// What the record stands for.
        kind: Word<'a, Kind>,
        /// When it entered the window: RFC 3339, in UTC.
        ts: Text<'a>,
        /// The date of `ts` in pair's time zone.
        day: Text<'a>,
        /// The agent that wrote the transcript, such as `claude`.
        agent: Text<'a>,
        /// The folder that the session started in.
        project: Text<'a>,
        /// The session's id. A subagent has its parent's.
        session: Text<'a>,
        /// The subagent's id, unless this is of the main thread.
        subagent: Text<'a>,
        /// What sort of subagent that is.
        subagent_type: Text<'a>,
        /// The model that made it, or first carried it.
        model: Text<'a>,
        /// It is from the demo's made-up sample.
        demo: bool,
        /// Its log has no dates, so its time is that of the file, or for a pipe that of the run.
        undated: bool,
        /// What injected it: an attachment's type, or [`STRAY_RESULT`].
        source: Text<'a>,
        /// The tool that was called.
        tool: Text<'a>,
        /// The tool whose definition a `baseline` record is.
        defines: Text<'a>,
        /// The MCP server that it calls, defines a tool of, lists or gives the instructions of.
        server: Text<'a>,
        /// The MCP server whose deferred tools a call loads, if it loads no others.
        loads_server: Text<'a>,
        /// The skill that it lists or invokes.
        skill: Text<'a>,
        /// The file of instructions that it is, such as a CLAUDE.md.
        file: Text<'a>,
        /// The call failed.
        is_error: bool,
        /// How many images the result has.
        images: u64,
        /// Characters of the result, plus the base64 length of its images and documents.
        result_chars: u64,
        /// Characters of the whole record: for a call, its input and its result.
        chars: u64,
        /// The newline count of the file that was read, where the transcript shows it.
        file_lines: u64,
        /// The file has at least this many lines.
        file_lines_min: u64,
        /// The file has at most this many lines.
        file_lines_max: u64,
        /// The file did not exist.
        file_missing: bool,
        /// shunt, or a hook like it, denied the call.
        shunt_blocked: bool,
        /// A hook, the user or the agent's own rules kept the call from running.
        denied: bool,
        /// The same response also read a longer file whole.
        shares_turn: bool,
        /// An edit tool changed the file later in the window.
        edited_later: bool,
        /// The same content was already in the window.
        repeat: bool,
        /// Its size in the window.
        tokens: u64,
        /// The result's part of `tokens`.
        result_tokens: u64,
        /// `tokens` comes from the API's usage counts, and is not an estimate.
        measured: bool,
        /// Requests in the period that carried it after the first.
        rereads: u64,
        /// Tokens paid for: generated, written to the cache, and read again.
        billed_tokens: u64,
        /// What `billed_tokens` cost. Absent if none of them has a price.
        usd: Usd,
        /// The result's part of `usd`.
        result_usd: Usd,
        /// Billed tokens by model, for models with no price.
        unpriced: Named<'a, u64>,
        /// Billed tokens by model, for models that are priced from the agent's own logged cost.
        agent_priced: Named<'a, u64>,
        /// The cost by day, model and branch, if any falls on another than its own.
        charges: Vec<Charge<'a>>,
        /// The billed tokens that have no list price, in the detail that pricing them needs.
        to_price: Vec<Lot<'a>>,
        /// An estimate of cost that the transcript shows and does not log. It is no part of `usd`.
        missing_usd: Usd,
        /// What the transcript lacks.
        missing_cause: Word<'a, MissingCause>,
        /// The window's size when the call was made.
        context_tokens: u64,
        /// What one more short request would have cost at that point.
        turn_usd: Usd,
        /// That request's tokens, if they have no list price.
        turn_to_price: Lot<'a>,
        /// What a request was made for.
        purpose: Word<'a, Purpose>,
        /// The hour of `ts` in pair's time zone, with that zone's offset: `2026-09-01T14:00+02:00`.
        hour: Text<'a>,
        /// A request's prompt tokens that were neither read from the cache nor written to it.
        input_tokens: u64,
        /// Those that it wrote to the cache, for any lifetime.
        cache_write_tokens: u64,
        /// The part of `cache_write_tokens` that was written for an hour.
        cache_write_1h_tokens: u64,
        /// Those that it read from the cache.
        cache_read_tokens: u64,
        /// The tokens that it generated.
        output_tokens: u64,
        /// Its price, fees included. Absent if none of its tokens has a price.
        request_usd: Usd,
        /// The part of `request_usd` for `input_tokens`.
        input_usd: Usd,
        /// The part for `cache_write_tokens`.
        cache_write_usd: Usd,
        /// The part for `cache_read_tokens`.
        cache_read_usd: Usd,
        /// The part for `output_tokens`.
        output_usd: Usd,
        /// The previous prompt of its window. Absent at the window's start and after a compaction.
        previous_tokens: u64,
        /// What its window would hold with no conversation in it.
        baseline_tokens: u64,
        /// Its prompt's tokens, by the sort of content that they were.
        held: Named<'a, u64>,
        /// It is the first request of its window since a compaction.
        after_compaction: bool,
        /// The time since the previous request of its window.
        idle_seconds: u64,
        /// How long the cache lasted in that window, in seconds.
        cache_ttl: u64,
        /// Why it missed the cache.
        miss: Word<'a, Miss>,
        /// What it could have read from the cache, and did not.
        missed_tokens: u64,
        /// What those tokens cost beyond a cache read.
        miss_usd: Usd,
        /// The id of the prompt that it serves. A subagent's requests serve their parent's prompt.
        turn: Text<'a>,
        /// The git branch that was checked out.
        branch: Text<'a>,
        /// How the agent was started, such as `cli` or `sdk-cli`.
        entrypoint: Text<'a>,
        /// The reasoning effort that was asked for.
        effort: Text<'a>,
        /// The pull request that its session links.
        pr: Text<'a>,
        /// It was the last request before the plan's limit was hit.
        limit_hit: bool,
        /// On a prompt, its session's title. It is transcript text, like `text`.
        title: Json<'a>,
        /// The lines of `result` or `text`, where pair has left that out.
        body_lines: u64,
        /// The call's arguments.
        input: Json<'a>,
        /// The arguments that ran, if a hook changed them.
        updated_input: Json<'a>,
        /// The text of the call's result.
        result: Json<'a>,
        /// The content, for kinds other than a call.
        text: Json<'a>,
    }
    Classify {
        /// Lines of `result` or `text`.
        lines: u64,
        /// What the call was for, such as `read` or `test`.
        family: Text<'a>,
        /// The program that a shell call ran: `git`.
        program: Text<'a>,
        /// The program with its subcommand: `git diff`.
        command: Text<'a>,
        /// The wrapper that ran the program: `npx`.
        via: Text<'a>,
        /// A label that is safe to mail: a path, a host or the `command`.
        target: Text<'a>,
        /// The read had an offset or a limit.
        bounded: bool,
        /// The command has a pipe.
        piped: bool,
        /// The command has an output redirection.
        redirected: bool,
        /// The command's standard output went to a file.
        to_file: bool,
        /// The command's output was piped into a program other than `head`, `tail` or `cat`.
        processed: bool,
        /// The command line embeds a command or a text, with `$(` or `<<`.
        embeds: bool,
        /// The command starts with `cat`, `head`, `tail`, `less` or `more`.
        cat_family: bool,
        /// How a hook that limits reads sees the call.
        read_shape: Word<'a, ReadShape>,
    }
    Intercept {
        /// What that hook would do with the call.
        verdict: Word<'a, Verdict>,
        /// Why it would.
        reason: Word<'a, Reason>,
        /// The verdict is to block.
        eligible: bool,
        /// The threshold that the call was judged by.
        min_lines: u64,
        /// What each scenario that reaches the record would save.
        savings: Named<'a, Saving<'a>>,
        /// What blocking it would save, by each threshold that would.
        sweep: Named<'a, Saving<'a>>,
        /// What a request would have cost under each compaction window and cache lifetime.
        worlds: Worlds,
    }
}

impl<'a> Record<'a> {
    /// The fields that hold transcript text.
    pub const BODIES: [&'static str; 5] = ["input", "updated_input", "result", "text", "title"];

    /// The record's kind, if it is one of ours. A record with a tool and no kind is a call.
    #[inline]
    pub fn known_kind(&self) -> Option<Kind> {
        match &self.kind {
            Some(kind) => kind.known(),
            None => self.tool.is_some().then_some(Kind::Call),
        }
    }

    /// Whether this is a request. All other records are content.
    #[inline]
    pub fn is_request(&self) -> bool {
        self.known_kind() == Some(Kind::Request)
    }

    /// Whether this is a tool call.
    #[inline]
    pub fn is_call(&self) -> bool {
        self.known_kind() == Some(Kind::Call)
    }

    /// Whether the record has the fields that `stage` adds. Of a call this is certain; a record of another
    /// kind may have gone through a stage that had nothing to add to it.
    #[inline]
    pub fn went_through(&self, stage: Stage) -> bool {
        match stage {
            Stage::Pair => true,
            Stage::Classify => self.lines.is_some(),
            Stage::Intercept => self.verdict.is_some() || self.savings.is_some(),
        }
    }

    /// Whether the call never ran, so that its result is only the notice of that.
    #[inline]
    pub fn was_denied(&self) -> bool {
        self.denied == Some(true) || self.shunt_blocked == Some(true)
    }

    /// The JSON of a field that no stage knows, unless it is absent or null.
    #[inline]
    pub fn extra(&self, name: &str) -> Option<&'a str> {
        let &(_, json) = self.extra.iter().rfind(|(key, _)| weighbridge_json::key_text(key) == name)?;
        (json != "null").then_some(json)
    }

    /// What the call's tool does, whichever agent it belongs to.
    pub fn role(&self) -> Option<Role> {
        Role::of(self.tool.as_deref()?)
    }

    /// The MCP server that the record names, or else the one in the name of the tool that it calls or defines.
    #[inline]
    pub fn mcp_server(&self) -> Option<&str> {
        self.server
            .as_deref()
            .or_else(|| crate::call::mcp_server(self.tool.as_deref().or(self.defines.as_deref())?))
    }

    /// The call's arguments, ready to be looked into.
    pub fn parsed_input(&self) -> Option<Input<'a>> {
        self.input.map(|input| Input::parse(input.0))
    }

    /// The lines of the body, or the count that was left when the body was dropped.
    pub fn count_lines(&self) -> Option<u64> {
        if self.body_lines.is_some() {
            return self.body_lines;
        }
        let body = self.result.or(self.text).and_then(|json| Str::of(json.0));
        if let Some(body) = body {
            return Some(body.lines());
        }
        // A call whose result never came has no lines.
        self.lines.or(self.is_call().then_some(0))
    }

    /// Whether the command starts with the cat family: classify's answer, or else the same worked out now.
    pub fn is_cat_family(&self) -> Option<bool> {
        if self.family.is_some() {
            return self.cat_family;
        }
        Some(crate::call::is_cat_family(&self.parsed_input()?.command()?))
    }

    /// classify's count, or else the same count made now.
    pub fn known_lines(&self) -> Option<u64> {
        self.lines.or_else(|| self.count_lines())
    }

    /// The value at `path`: a field, a field within one (`input.file_path`, `charges.0.day`), or one worked out from others.
    pub fn get(&self, path: &str) -> Option<Value<'_>> {
        match path {
            "server" => self.mcp_server().map(|name| Value::Text(name.into())),
            "role" => self.role_value(),
            // A field of the user's own may have a dot in its name.
            _ => self.field(path).or_else(|| {
                path.match_indices('.').find_map(|(dot, _)| self.field(&path[..dot])?.at(&path[dot + 1..]))
            }),
        }
    }

    /// The value at `role`: the user's own field of that name, or else the name of the tool's role.
    pub fn role_value(&self) -> Option<Value<'_>> {
        let own = self.extra("role").and_then(Value::of_json);
        own.or_else(|| Some(Value::Text(Cow::Borrowed(self.role()?.name()))))
    }

    /// The value of the field `name`, be it ours or the user's.
    fn field(&self, name: &str) -> Option<Value<'_>> {
        match Self::getter(name) {
            Some(getter) => getter(self),
            None => Value::of_json(self.extra(name)?),
        }
    }

    /// Whether reading `path` needs the text of results.
    pub fn needs_text(path: &str) -> bool {
        matches!(path, "result" | "text")
    }

    /// Appends pair's and classify's fields as one line.
    pub fn write_classified_line(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::open(out);
        self.write_fields(Stage::Pair, &mut object);
        self.write_fields(Stage::Classify, &mut object);
        object.close_line();
    }

    /// Appends pair's fields as one line.
    pub fn write_line(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::open(out);
        self.write_fields(Stage::Pair, &mut object);
        object.close_line();
    }
}
