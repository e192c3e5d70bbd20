//! The summary's prose, and how it is cut to a number of lines.

use weighbridge_cli::text::printable;

use crate::render::text::{WIDTH, wrapped};

/// What sets an item's details, and its own later lines, under its words: the width of `1. `.
const INDENT: &str = "   ";

/// What a passage is, which each format shows in its own way.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// It names what follows, after an empty line.
    Heading,
    /// A paragraph after an empty line.
    Opening,
    /// A paragraph.
    Plain,
    /// A paragraph that starts with its number in a list.
    Item,
    /// More about the item before it.
    Detail,
    /// Text to copy, which is never cut.
    Code,
}

/// A paragraph of the summary.
pub struct Passage {
    /// What it is.
    pub style: Style,
    /// Its words, with nothing that a terminal would act on.
    pub text: String,
}

impl Passage {
    /// A passage of `text`, which may come from a transcript.
    pub fn new(style: Style, text: &str) -> Self {
        Passage { style, text: printable(text).into_owned() }
    }

    /// Paragraphs that are set apart from what is before them.
    pub fn block(texts: impl IntoIterator<Item = String>) -> Vec<Passage> {
        let style = |position| if position == 0 { Style::Opening } else { Style::Plain };
        texts.into_iter().enumerate().map(|(position, text)| Passage::new(style(position), &text)).collect()
    }

    /// Its words as a terminal of `width` columns shows them.
    fn wrapped(&self, width: usize) -> Vec<String> {
        match self.style {
            Style::Heading | Style::Opening | Style::Plain => wrapped(&self.text, width, "", ""),
            Style::Item => wrapped(&self.text, width, "", INDENT),
            Style::Detail | Style::Code => wrapped(&self.text, width, INDENT, INDENT),
        }
    }

    /// Its lines in such a terminal, with any empty one before it.
    pub fn lines(&self, width: usize) -> Vec<String> {
        let mut lines = self.wrapped(width);
        if matches!(self.style, Style::Heading | Style::Opening) {
            lines.insert(0, String::new());
        }
        lines
    }

    /// Whether `code` can be shown in `lines` lines, with none of its words broken.
    pub fn has_room_for(code: &str, lines: usize) -> bool {
        let is_whole = code.split(' ').all(|word| word.len() + INDENT.len() <= WIDTH);
        is_whole && Passage::new(Style::Code, code).wrapped(WIDTH).len() <= lines
    }

    /// Cuts its end off, so that it takes at most `lines` lines.
    fn cut_to(&mut self, lines: usize) {
        let mut kept: String = self.text.chars().take(lines * WIDTH).collect();
        loop {
            self.text = format!("{}…", kept.trim_end_matches([' ', '…']));
            if self.wrapped(WIDTH).len() <= lines || kept.pop().is_none() {
                return;
            }
        }
    }
}

/// The lines that `passages` take in a terminal.
pub fn height(passages: &[Passage]) -> usize {
    passages.iter().map(|passage| passage.lines(WIDTH).len()).sum()
}

/// Makes `passages` fit in `room` lines. The longest are cut first, details before the rest. If one line each
/// is too much, the last ones are left out, and a line says how many.
///
/// Warnings of 4, 2 and 1 lines get 2, 2 and 1 lines of five. Of two lines, the first gets one, and the
/// other says "And 2 more."
pub fn squeeze(passages: &mut Vec<Passage>, room: usize) {
    // No passage can have more than all the room, and this spares cutting a long one line by line.
    for passage in passages.iter_mut().filter(|passage| passage.wrapped(WIDTH).len() > room.max(1)) {
        passage.cut_to(room.max(1));
    }
    while height(passages) > room {
        let can_be_cut =
            |passage: &&mut Passage| passage.style != Style::Code && passage.wrapped(WIDTH).len() > 1;
        let rank = |passage: &&mut Passage| (passage.style == Style::Detail, passage.wrapped(WIDTH).len());
        match passages.iter_mut().filter(can_be_cut).max_by_key(rank) {
            Some(longest) => longest.cut_to(longest.wrapped(WIDTH).len() - 1),
            None => return leave_out(passages, room),
        }
    }
}

fn leave_out(passages: &mut Vec<Passage>, room: usize) {
    let count = passages.len();
    while passages.len() > 1 && height(passages) >= room {
        passages.pop();
    }
    if passages.len() < count {
        passages.push(Passage::new(Style::Plain, &format!("And {} more.", count - passages.len())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn squeezed(room: usize) -> Vec<Passage> {
        let mut passages =
            [4, 2, 1].map(|lines| Passage::new(Style::Plain, &"word ".repeat(19 * lines))).into();
        squeeze(&mut passages, room);
        passages
    }

    #[test]
    fn the_longest_passage_is_cut_first_and_shows_it() {
        let passages = squeezed(5);
        assert_eq!(passages.iter().map(|passage| passage.lines(WIDTH).len()).collect::<Vec<_>>(), [2, 2, 1]);
        assert!(passages[0].text.ends_with('…') && !passages[1].text.ends_with('…'));
    }

    #[test]
    fn passages_that_are_left_out_are_counted() {
        let passages = squeezed(2);
        assert_eq!(height(&passages), 2);
        assert_eq!(passages[1].text, "And 2 more.");
    }
}
