//! Turns an `exec` script into one call for each command that it ran.
//!
//! The model is sent only what the script printed. Each command's own output and status are in an event,
//! which the model never sees. So the events say how to divide the printed text, and add nothing to it.

use std::cmp::Reverse;
use std::ops::Range;

use weighbridge_json::{Scanner, Str, member, quote};

use super::item::{Part, read_parts, tool_result};
use crate::block::{Block, Blocks, Call, Outcome};
use crate::content::estimate::Estimate;
use crate::content::{Bodies, Content};
use crate::time::Time;

/// The tool whose input is a script.
pub const SCRIPT_TOOL: &str = "exec";
/// How many bytes of a command's output are looked for in what was printed. A long output is cut in its middle.
const PROBE: usize = 80;
/// How many places with those bytes are compared, which bounds the work on repetitive output.
const MAX_PLACES: usize = 64;
/// A call's line may be written this many milliseconds after its script has started.
const LOGGING_DELAY: Time = 1000;

/// A command that has ended.
pub struct Command {
    /// Its words, or its line, as JSON.
    pub words: Box<str>,
    /// Its whole output, as a JSON string.
    pub output: Box<str>,
    /// It was declined, or its exit code is not zero.
    pub failed: bool,
    /// When it began.
    pub started: Option<Time>,
}

impl Command {
    /// The last word, which is the command line of `bash -lc LINE`. It keeps its escapes.
    fn line(&self) -> &str {
        let mut line = Str::of(&self.words);
        let _ = Scanner::new(&self.words).array(|scanner| scanner.string().map(|word| line = word));
        line.map_or("", Str::escaped)
    }
}

/// A script that has not answered yet.
pub struct Script {
    /// The id of its call.
    pub call_id: String,
    /// Its source, decoded.
    source: String,
    started: Time,
    /// What it has run so far.
    pub commands: Vec<Command>,
}

impl Script {
    /// The script of `call`, if it is one that runs commands.
    pub fn of(call: &Call, started: Time) -> Option<Script> {
        if call.tool != SCRIPT_TOOL || !call.input.contains("exec_command") {
            return None;
        }
        let source = Str::of(member(&call.input, "input")?)?.text().into_owned();
        Some(Script { call_id: call.id.clone(), source, started, commands: Vec::new() })
    }

    /// Gives `command` to the script that spells it out, or else to the latest that could have started it.
    /// A command that an earlier script left running belongs to none.
    pub fn assign(running: &mut [Script], command: Command) {
        let could_start =
            |script: &Script| command.started.is_none_or(|at| at + LOGGING_DELAY >= script.started);
        let names = |script: &Script| could_start(script) && script.source.contains(command.line());
        if let Some(at) = running.iter().position(names).or_else(|| running.iter().rposition(could_start)) {
            running[at].commands.push(command);
        }
    }

    fn id_of(&self, number: usize) -> String {
        if number == 0 { self.call_id.clone() } else { format!("{}#{}", self.call_id, number + 1) }
    }

    /// One call for each command, with the command as `cmd`. The first has the script's id, text and size.
    pub fn calls(&self, script: &Call) -> Blocks {
        let call = |(number, command): (usize, &Command)| {
            let id = self.id_of(number);
            let cmd = format!("\"cmd\":{}", command.words);
            Block::Call(if number == 0 {
                let input = format!("{{{cmd},{}", &script.input[1..]);
                Call { chars: script.chars, estimate: script.estimate, ..Call::new(&id, SCRIPT_TOOL, &input) }
            } else {
                let input = format!("{{{cmd}}}");
                Call { chars: 0, estimate: Estimate::default(), ..Call::new(&id, SCRIPT_TOOL, &input) }
            })
        };
        self.commands.iter().enumerate().map(call).collect()
    }

    /// One result for each command. `whole` is the script's result, and `output` the JSON that it was read from.
    pub fn results(&self, mut whole: Outcome, output: &str) -> Blocks {
        if let [only] = self.commands.as_slice() {
            whole.is_error |= only.failed;
            return [Block::Result(whole)].into();
        }
        let bodies = if whole.body.json.is_some() { Bodies::Keep } else { Bodies::Drop };
        let mut printed = Printed::default();
        let mut images = Vec::new();
        let _ = read_parts(&mut Scanner::new(output), &mut |part| match part {
            Part::Text(text) => printed.add(&text.text()),
            other => images.push(other),
        });
        let decode = |command: &Command| Str::of(&command.output).map(|text| text.text().into_owned());
        let outputs: Vec<String> = self.commands.iter().map(|it| decode(it).unwrap_or_default()).collect();
        let mut results = Blocks::new();
        for (number, share) in printed.divide(&outputs).into_iter().enumerate() {
            let json = quote(&printed.text[share]);
            let mut content = Content::of(Str::of(&json));
            for image in images.drain(..) {
                image.add_to(&mut content);
            }
            let mut result = tool_result(&self.id_of(number), content, bodies);
            // A script that throws is taken to have stopped at its last command.
            let is_last = number + 1 == self.commands.len();
            result.is_error = self.commands[number].failed || (whole.is_error && is_last);
            results.push(Block::Result(result));
        }
        results
    }
}

/// A script's result: a header, and then a block for each thing that it printed.
#[derive(Default)]
struct Printed {
    /// The blocks, with a newline between them.
    text: String,
    block_starts: Vec<usize>,
}

/// Where a command's output shows in what was printed.
struct Found {
    command: usize,
    place: Range<usize>,
}

impl Printed {
    fn add(&mut self, block: &str) {
        if !self.block_starts.is_empty() {
            self.text.push('\n');
        }
        self.block_starts.push(self.text.len());
        self.text.push_str(block);
    }

    /// Each command's share of the text. The shares do not overlap, and together they are all of it.
    ///
    /// A share runs from the block or line where its output starts, up to the next share. With the outputs
    /// `one`, nothing and `two`, the text `header⏎a: one⏎b: two⏎done` gives `header⏎a: one⏎`, nothing and
    /// `b: two⏎done`. If no output shows, the first command gets everything.
    fn divide(&self, outputs: &[String]) -> Vec<Range<usize>> {
        // The longest go first, since a short output may also be a part of a long one.
        let mut order: Vec<usize> = (0..outputs.len()).collect();
        order.sort_by_key(|&command| Reverse(outputs[command].len()));
        let mut found: Vec<Found> = Vec::new();
        for command in order {
            let output = outputs[command].trim();
            // `text(result)` prints the output as a JSON string.
            let quoted = quote(output);
            let spellings = [output, &quoted[1..quoted.len() - 1]];
            let place = spellings.iter().find_map(|spelling| self.find(spelling, &found));
            found.extend(place.map(|place| Found { command, place }));
        }
        found.sort_by_key(|it| it.place.start);

        let mut shares = vec![0..0; outputs.len()];
        let mut start = 0;
        for pair in found.windows(2) {
            let end = self.cut_between(pair[0].place.end, pair[1].place.start);
            shares[pair[0].command] = start..end;
            start = end;
        }
        if let Some(last) = shares.get_mut(found.last().map_or(0, |it| it.command)) {
            *last = start..self.text.len();
        }
        shares
    }

    /// The longest stretch after the header that `output` starts with, outside those already `taken`.
    fn find(&self, output: &str, taken: &[Found]) -> Option<Range<usize>> {
        let probe = &output[..output.floor_char_boundary(PROBE)];
        if probe.is_empty() {
            return None;
        }
        let body = self.text.find("\nOutput:\n").map_or(0, |at| at + "\nOutput:\n".len());
        let starts = self.text[body..].match_indices(probe).map(|(at, _)| body + at);
        let free = starts.filter(|start| !taken.iter().any(|it| it.place.contains(start)));
        let stretches = free.take(MAX_PLACES).map(|start| {
            let same = self.text[start..].bytes().zip(output.bytes()).take_while(|(a, b)| a == b).count();
            start..self.text.floor_char_boundary(start + same)
        });
        stretches.min_by_key(|stretch| Reverse(stretch.len()))
    }

    /// Where to cut between one output's end and the next one's start: at a block, or else at a line.
    fn cut_between(&self, end: usize, start: usize) -> usize {
        let block = self.block_starts.iter().copied().rfind(|&at| at <= start);
        let line = self.text[..start].rfind('\n').map(|at| at + 1);
        [block, line].into_iter().flatten().find(|&at| at >= end).unwrap_or(start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn divide(blocks: &[&str], outputs: &[&str]) -> Vec<String> {
        let mut printed = Printed::default();
        blocks.iter().for_each(|block| printed.add(block));
        let outputs: Vec<String> = outputs.iter().map(|output| output.to_string()).collect();
        let shares = printed.divide(&outputs);
        assert_eq!(shares.iter().map(Range::len).sum::<usize>(), printed.text.len());
        shares.into_iter().map(|share| printed.text[share].into()).collect()
    }

    #[test]
    fn a_share_starts_at_its_line_and_a_silent_command_has_none() {
        assert_eq!(divide(&["a: one\nb: two\ndone"], &["one", "", "two"]), ["a: one\n", "", "b: two\ndone"]);
    }

    #[test]
    fn outputs_are_found_in_any_order_and_as_json() {
        let shares = divide(&[r#"{"output":"c\nd"}"#, r#"{"output":"a\nb"}"#], &["a\nb", "c\nd"]);
        assert_eq!(shares, [r#"{"output":"a\nb"}"#, "{\"output\":\"c\\nd\"}\n"]);
    }

    #[test]
    fn an_output_inside_another_or_equal_to_it_gets_its_own_place() {
        assert_eq!(divide(&["all ok", "ok", "ok"], &["ok", "all ok", "ok"]), ["ok\n", "all ok\n", "ok"]);
    }

    #[test]
    fn a_cut_output_keeps_its_warning_and_its_end() {
        let long = "é".repeat(500);
        let cut = format!("Warning\n{}…è", "é".repeat(100));
        assert_eq!(divide(&["one", &cut, "two"], &["one", &long, "two"])[1], format!("{cut}\n"));
    }

    #[test]
    fn text_that_shows_no_output_goes_to_the_first_command() {
        assert_eq!(divide(&["2 files"], &["a", "b"]), ["2 files", ""]);
    }
}
