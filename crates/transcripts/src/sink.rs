//! The way from a reader to whoever takes its events.

use weighbridge_cli::run::Result;

use crate::event::{Event, Message, MessageNumber, Place, SideRequest, WindowId};
use crate::key::Key;

/// Where readers send their events. It numbers windows and messages.
pub struct Events<'a> {
    receive: &'a mut (dyn FnMut(Event) -> Result<()> + Send),
    /// The receiver's first error. No event is sent after it.
    outcome: Result<()>,
    /// A place without dates has been sent.
    any_undated: bool,
    /// A reader has met a response whose usage is not logged.
    any_missing_usage: bool,
    windows: u32,
    messages: u64,
    /// The key of the source that is being read.
    pub(crate) file: Key,
}

impl<'a> Events<'a> {
    /// Events that go to `receive`, one at a time.
    pub fn new(receive: &'a mut (dyn FnMut(Event) -> Result<()> + Send)) -> Self {
        Events {
            receive,
            outcome: Ok(()),
            any_undated: false,
            any_missing_usage: false,
            windows: 0,
            messages: 0,
            file: Key::default(),
        }
    }

    /// Sends any event but `Open` and `Message`, which have methods of their own.
    #[inline]
    pub fn send(&mut self, mut event: Event) {
        if let Event::Open { place, .. }
        | Event::Move { place, .. }
        | Event::SideRequest(SideRequest { place, .. }) = &mut event
        {
            self.any_undated |= place.is_undated;
            place.file = self.file;
        }
        if self.outcome.is_ok() {
            self.outcome = (self.receive)(event);
        }
    }

    /// Sends an [`Event::Open`], and returns the new window's id.
    pub fn open(&mut self, place: Place, continues: bool, may_follow: Vec<WindowId>) -> WindowId {
        self.windows += 1;
        let window = WindowId(self.windows);
        self.send(Event::Open { window, place, continues, may_follow });
        window
    }

    /// [`Self::open`] for a window that starts with nothing, and follows no other.
    pub fn open_fresh(&mut self, place: Place) -> WindowId {
        self.open(place, false, Vec::new())
    }

    /// Sends an [`Event::Message`], and returns the message's number.
    #[inline]
    pub fn message(&mut self, window: WindowId, message: Message) -> MessageNumber {
        self.messages += 1;
        let number = MessageNumber(self.messages);
        self.send(Event::Message { window, number, message });
        number
    }

    /// Whether an undated place has been sent since this was last asked.
    pub fn take_undated(&mut self) -> bool {
        std::mem::take(&mut self.any_undated)
    }

    /// Notes that the source has a response whose usage is not logged, so that the user is told.
    pub fn note_missing_usage(&mut self) {
        self.any_missing_usage = true;
    }

    /// Whether that has been noted since this was last asked.
    pub fn take_missing_usage(&mut self) -> bool {
        std::mem::take(&mut self.any_missing_usage)
    }

    /// Takes the receiver's error, if it had one. Reading must stop then.
    pub fn take_outcome(&mut self) -> Result<()> {
        std::mem::replace(&mut self.outcome, Ok(()))
    }
}
