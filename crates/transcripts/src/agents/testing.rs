//! Runs an agent's parser and reader on lines that a test makes up.

use serde_json::Value;
use weighbridge_json::Scanner;

use crate::agent::{Agent, Parsed};
use crate::content::Bodies;
use crate::event::{Event, Message};
use crate::sink::Events;
use crate::source::Source;

/// The events of one file with these lines.
pub fn read(agent: &dyn Agent, lines: &[Value]) -> Vec<Event> {
    let mut collected = Vec::new();
    let mut receive = |event| {
        collected.push(event);
        Ok(())
    };
    let mut events = Events::new(&mut receive);
    let mut reader = agent.reader();
    let source = Source { modified: 7, ..Source::default() };
    for line in lines {
        let Ok(Parsed::Line(parsed)) = agent.parse(&mut Scanner::new(&line.to_string()), Bodies::Keep) else {
            panic!("not a line: {line}")
        };
        reader.read(parsed, &source, &mut events);
    }
    reader.finish(&source, &mut events);
    collected
}

/// The messages of one file with these lines.
pub fn messages(agent: &dyn Agent, lines: &[Value]) -> Vec<Message> {
    let message = |event| match event {
        Event::Message { message, .. } => Some(message),
        _ => None,
    };
    read(agent, lines).into_iter().filter_map(message).collect()
}
