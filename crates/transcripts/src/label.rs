//! Short texts that line after line repeats.

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;

use internment::Intern;
use weighbridge_json::Str;

/// How many labels a thread can find again without taking a lock.
const RECENT: usize = 64;

/// A text such as a session's id, a folder or a branch. Each is stored once, until the process ends, so a
/// label is copied, compared and hashed as an address. It is never empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(Intern<String>);

thread_local! {
    /// A label's length picks its place. The few that one line has seldom share a length.
    static RECENT_LABELS: [Cell<Option<Label>>; RECENT] = const { [const { Cell::new(None) }; RECENT] };
}

impl Label {
    /// The label for `text`, or `None` if that is empty.
    #[inline]
    pub fn of(text: &str) -> Option<Label> {
        if text.is_empty() {
            return None;
        }
        RECENT_LABELS.with(|recent| {
            let place = &recent[text.len() % RECENT];
            if place.get().is_none_or(|label| *label != *text) {
                place.set(Some(Label(Intern::from_ref(text))));
            }
            place.get()
        })
    }

    /// The label for a line's member, if that is a string with something in it.
    #[inline]
    pub(crate) fn of_json(string: Option<Str>) -> Option<Label> {
        Label::of(&string?.text())
    }

    /// Its text.
    pub fn as_str(self) -> &'static str {
        Intern::<String>::as_ref(self.0)
    }

    /// The text of a label that may be absent, and then is empty.
    pub fn text(label: Option<Label>) -> &'static str {
        label.map_or("", Label::as_str)
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_equal_if_their_texts_are_on_any_thread() {
        let main = Label::of("main");
        let next = Label::of("next");
        assert_ne!(main, next);
        assert_eq!(Label::text(main), "main");
        assert_eq!(std::thread::spawn(|| Label::of("main")).join().unwrap(), main);
    }

    #[test]
    fn an_empty_text_is_no_label() {
        assert_eq!(Label::of(""), None);
    }
}
