//! Code fences as models write them. A Markdown parser will not do: it ends a block at the first inner
//! fence, and models nest fences of one length.

use super::{Lines, is_blank, source};

const USUAL_LENGTH: usize = 3;

/// A line that starts with three or more backticks or tildes.
pub struct Fence<'a> {
    marks: &'a str,
    /// The word after the marks. A closing fence has none.
    pub language: &'a str,
}

impl<'a> Fence<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let rest = line.trim_start_matches(mark);
        let marks = &line[..line.len() - rest.len()];
        let language = rest.split_whitespace().next().unwrap_or("");
        (marks.len() >= USUAL_LENGTH && !rest.contains('`')).then_some(Fence { marks, language })
    }

    /// Whether it is long enough that usual fences inside cannot be taken for its end.
    pub fn is_long(&self) -> bool {
        self.marks.len() > USUAL_LENGTH
    }

    /// The fences in `lines` that are of this one's sort and no shorter, each with its position.
    fn peers<'l>(&self, lines: Lines<'l>) -> Vec<(usize, Fence<'l>)> {
        let fences = lines.iter().enumerate().filter_map(|(at, line)| Some((at, Fence::of(line)?)));
        fences.filter(|(_, fence)| fence.marks.starts_with(self.marks)).collect()
    }

    /// Where the source code in `lines` ends: at the first bare fence that is not in a string or a comment.
    pub fn closing_in_code(&self, lines: Lines) -> Option<usize> {
        let is_end =
            |at: usize| self.is_long() || at + 1 == lines.len() || !source::is_inside_literal(&lines[..at]);
        self.peers(lines)
            .iter()
            .find(|(at, fence)| fence.language.is_empty() && is_end(*at))
            .map(|(at, _)| *at)
    }

    /// Where the document in `lines` ends, past its own blocks. A bare fence opens one of those if it sits as
    /// an opening does, after a gap and right before text, or if two more bare fences follow.
    pub fn closing_in_document(&self, lines: Lines) -> Option<usize> {
        let peers = self.peers(lines);
        let mut rest = peers.as_slice();
        while let [(at, fence), later @ ..] = rest {
            let follows_gap = *at > 0 && is_blank(lines[at - 1]);
            let precedes_text = lines.get(at + 1).is_some_and(|next| !is_blank(next));
            let has_pair_after = matches!(later, [(_, next), _, ..] if next.language.is_empty());
            let opens = !self.is_long() && precedes_text && (follows_gap || has_pair_after);
            if fence.language.is_empty() && !opens {
                return Some(*at);
            }
            rest = later.get(1..)?;
        }
        None
    }
}

/// Whether a document ends inside one of its blocks.
pub fn is_left_open(lines: Lines) -> bool {
    let mut open: Option<Fence> = None;
    // In reStructuredText and plain text, a row of tildes underlines a heading.
    for fence in lines.iter().filter(|line| line.starts_with('`')).filter_map(|line| Fence::of(line)) {
        match &open {
            None => open = Some(fence),
            Some(opening) if fence.language.is_empty() && fence.marks.starts_with(opening.marks) => {
                open = None
            }
            Some(_) => {}
        }
    }
    open.is_some()
}
