//! Follows a session's tree, to learn which entries its window holds.

use std::sync::Arc;

use foldhash::HashMap;

use super::prompt::Prompt;
use crate::event::MessageNumber;
use crate::key::Key;

/// What an entry follows on from.
#[derive(Clone, Copy, Default)]
pub enum Parent {
    /// The line before it, as in version 1.
    #[default]
    Previous,
    /// Nothing: it starts a conversation.
    Root,
    /// The entry with this id.
    Entry(Key),
}

/// Stands for the id of a version 1 entry, which is known by its place in the file. The header's is 0.
pub fn place_key(place: u64) -> Key {
    Key::default().and_number(place)
}

/// An entry on the way from the window's start to the latest entry.
#[derive(Clone, Copy, Default)]
pub struct Step {
    /// The key of its id.
    pub id: Key,
    /// The last message that the window holds after it.
    pub last_message: Option<MessageNumber>,
    /// Its own message's key, if a compaction can keep that.
    pub line: Option<Key>,
    /// The call that it answers, if it is a result.
    pub call: Option<Key>,
}

/// How the window must change before it takes an entry.
#[derive(Debug, PartialEq)]
pub enum Jump {
    /// Not at all.
    None,
    /// It goes back to just after this message, or to its start.
    Back(Option<MessageNumber>),
    /// It starts again, from history that it has let go: another branch, or what a compaction replaced.
    Elsewhere,
    /// It starts again, empty.
    Afresh,
}

/// What is remembered of every entry, on any branch.
struct Known {
    /// Where it stood in the path. It may have left since.
    position: usize,
    prompt: Arc<Prompt>,
}

/// The entries of one session so far.
#[derive(Default)]
pub struct Tree {
    /// The system prompt and tools at the latest entry.
    pub prompt: Arc<Prompt>,
    path: Vec<Step>,
    known: HashMap<Key, Known>,
    /// The position in `path` of the latest compaction.
    compacted_at: Option<usize>,
    /// The window began in the middle of a conversation.
    continues: bool,
}

impl Tree {
    /// Whether an entry with this id has come.
    pub fn has(&self, id: Key) -> bool {
        self.known.contains_key(&id)
    }

    fn position(&self, id: Key) -> Option<usize> {
        let position = self.known.get(&id)?.position;
        (self.path.get(position)?.id == id).then_some(position)
    }

    /// The entry with this id, if it is on the path.
    pub fn step(&self, id: Key) -> Option<Step> {
        Some(self.path[self.position(id)?])
    }

    /// The last message that the window holds.
    pub fn last_message(&self) -> Option<MessageNumber> {
        self.path.last()?.last_message
    }

    /// The last message that the window held before the entry with this id.
    pub fn message_before(&self, id: Key) -> Option<MessageNumber> {
        self.path[..self.position(id)?].last()?.last_message
    }

    /// Makes `parent` the end of the path.
    ///
    /// With the path `a b c`, going to `a` is a jump back. Going to `c` after that is a jump elsewhere, because
    /// the window has let `b` and `c` go. A parent that never came was on a lost line, and changes nothing.
    pub fn go_to(&mut self, parent: Parent) -> Jump {
        let id = match parent {
            Parent::Previous => return Jump::None,
            Parent::Root => return self.go_to_root(),
            Parent::Entry(id) => id,
        };
        if self.path.last().is_some_and(|last| last.id == id) {
            return Jump::None;
        }
        let Some(known) = self.known.get(&id) else { return Jump::None };
        self.prompt = known.prompt.clone();
        match self.position(id).filter(|&position| Some(position) >= self.compacted_at) {
            Some(position) => {
                self.path.truncate(position + 1);
                Jump::Back(self.last_message())
            }
            None => {
                self.path.clear();
                self.compacted_at = None;
                self.continues = true;
                Jump::Elsewhere
            }
        }
    }

    fn go_to_root(&mut self) -> Jump {
        let holds_its_start = self.compacted_at.is_none() && !self.continues;
        *self = Tree { known: std::mem::take(&mut self.known), ..Tree::default() };
        if holds_its_start { Jump::Back(None) } else { Jump::Afresh }
    }

    /// Adds an entry at the end of the path.
    pub fn push(&mut self, step: Step) {
        self.known.insert(step.id, Known { position: self.path.len(), prompt: self.prompt.clone() });
        self.path.push(step);
    }

    /// Notes that the next entry is a compaction, and returns the keys of the messages that it keeps.
    pub fn compact(&mut self, first_kept: Option<Key>) -> Vec<Key> {
        self.compacted_at = Some(self.path.len());
        let Some(first_kept) = first_kept.filter(|&id| self.has(id)) else { return Vec::new() };
        // An entry that is off the path is older than the window.
        let kept = &self.path[self.position(first_kept).unwrap_or(0)..];
        kept.iter().filter_map(|step| step.line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree_of(ids: &[&str]) -> Tree {
        let mut tree = Tree::default();
        for (number, id) in (1..).zip(ids) {
            let id = Key::of(id);
            tree.push(Step { id, last_message: Some(MessageNumber(number)), line: Some(id), call: None });
        }
        tree
    }

    fn entry(id: &str) -> Parent {
        Parent::Entry(Key::of(id))
    }

    #[test]
    fn a_branch_that_was_left_cannot_be_rewound_to() {
        let mut tree = tree_of(&["a", "b", "c"]);
        assert_eq!(tree.go_to(entry("lost")), Jump::None);
        assert_eq!(tree.go_to(entry("a")), Jump::Back(Some(MessageNumber(1))));
        assert_eq!(tree.go_to(entry("c")), Jump::Elsewhere);
        assert_eq!(tree.go_to(Parent::Root), Jump::Afresh);
    }

    #[test]
    fn a_compaction_keeps_the_end_of_the_path_and_cannot_be_rewound() {
        let mut tree = tree_of(&["a", "b", "c"]);
        assert_eq!(tree.compact(Some(Key::of("b"))), [Key::of("b"), Key::of("c")]);
        tree.push(Step { id: Key::of("summary"), ..Step::default() });
        assert_eq!(tree.go_to(entry("b")), Jump::Elsewhere);
    }
}
