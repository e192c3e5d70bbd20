//! How sessions relate across transcripts.

use foldhash::HashMap;

use crate::key::Key;
use crate::message::Place;

/// Deeper chains of forks than this are loops.
const MAX_GENERATIONS: usize = 1000;

#[derive(Default)]
pub struct Lineage {
    parents: HashMap<Key, Key>,
    projects: HashMap<Key, Box<str>>,
}

impl Lineage {
    pub fn note_fork(&mut self, session: Key, parent: Key) {
        self.parents.insert(session, parent);
    }

    /// `session`, then the one it was forked from, and so on.
    pub fn ancestry(&self, session: Key) -> impl Iterator<Item = Key> {
        std::iter::successors(Some(session), |child| self.parents.get(child).copied()).take(MAX_GENERATIONS)
    }

    /// A subagent belongs to its session's project, wherever the shell had gone when it started.
    pub fn share_project(&mut self, place: &mut Place) {
        let Some(session) = Key::of_id(&place.session) else { return };
        if place.subagent.is_empty() {
            self.projects.insert(session, place.project.as_str().into());
        } else if let Some(project) = self.projects.get(&session).filter(|project| !project.is_empty()) {
            place.project = project.to_string();
        }
    }
}
