//! The start of every prompt: the tools' definitions and the system prompt, each with an entry of its own.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use indexmap::IndexMap;
use weighbridge_record::Kind;
use weighbridge_transcripts::Shape;

use super::Window;
use super::scale::{Extent, Opening, Scale};
use super::sizing::{self, Incoming, total_room};
use super::slots::Slot;
use crate::account::Size;
use crate::{Class, EntryId, Request, Tokenizer};

/// A first request this much larger than its logged content carries history, not just a system prompt.
const LARGEST_CONTINUED_BASELINE: u64 = 50_000;

/// What a `baseline` entry stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    /// The definition of this tool.
    Tool(CompactString),
    /// The system prompt.
    System,
    /// Whatever the transcript does not show: all of the baseline, if it has no shape.
    Undivided,
}

/// An entry that the window has opened for a section, and that the caller has yet to label.
pub struct NewSection {
    /// The entry.
    pub entry: EntryId,
    /// What it stands for.
    pub section: Section,
}

/// A section that the window has, or once had.
struct KnownSection {
    entry: EntryId,
    length: u64,
    /// The number of the last layout that had it.
    layout: u64,
    /// A request of the window's own has carried it, so a record of some period has its size.
    is_reported: bool,
}

/// A section as the next request carries it.
struct Planned {
    section: Section,
    length: u64,
    tokens: u64,
}

/// What a window knows of its baseline.
#[derive(Default)]
pub(super) struct Baseline {
    /// `None` until a request has logged a prompt.
    opening: Option<Opening>,
    /// `None` until a request has had a shape.
    scale: Option<Scale>,
    held: HashMap<Section, KnownSection>,
    /// How many times the slots have been laid out, which is the number of the present layout.
    layout: u64,
    /// The sections of this layout and all before it are reported, whatever they say themselves.
    reported_layout: u64,
    /// The shape that the slots stand for.
    shape: Option<Arc<Shape>>,
    next_shape: Option<Arc<Shape>>,
    next_is_replayed: bool,
    /// The first request carries another window's history.
    inherits: bool,
    /// The undivided section is history, which `earlier` pays for.
    has_history: bool,
    /// Some section's entry was opened by a request that was not charged.
    has_uncounted: bool,
    unlabelled: Vec<NewSection>,
}

impl Baseline {
    pub fn is_open(&self) -> bool {
        self.opening.is_some()
    }

    /// The entry of each section that it has, or once had.
    pub fn entries(&self) -> impl Iterator<Item = EntryId> {
        self.held.values().map(|held| held.entry)
    }

    /// Follows a change of tokenizer, which made everything `factor` times its size.
    pub fn rescale(&mut self, factor: f64) {
        if let Some(scale) = &mut self.scale {
            scale.tokens_per_char *= factor;
        }
    }
}

/// A shape's sections in the order of the prompt.
fn plan(shape: &Shape, scale: Scale) -> Vec<Planned> {
    let tools = shape.tools.iter().map(|tool| (Section::Tool(tool.tool.clone()), &tool.estimate));
    let mut lengths: IndexMap<Section, u64, foldhash::fast::RandomState> = IndexMap::default();
    for (section, estimate) in tools.chain([(Section::System, &shape.system)]) {
        *lengths.entry(section).or_default() += Extent::of(estimate, Tokenizer::default()).length;
    }
    lengths
        .into_iter()
        .map(|(section, length)| Planned { section, length, tokens: scale.tokens(length) })
        .collect()
}

/// Takes from the last sections whatever rounding has put over `limit`, and returns the sections' tokens.
fn fit(sections: &mut [Planned], limit: u64) -> u64 {
    let mut total = 0;
    for planned in sections {
        planned.tokens = planned.tokens.min(limit - total);
        total += planned.tokens;
    }
    total
}

fn undivided(tokens: u64) -> Planned {
    Planned { section: Section::Undivided, length: 0, tokens }
}

impl<T> Window<T> {
    /// Says what the next request's shape is, and whether another window had that request first.
    /// With no shape, or a blank one, the last is taken to hold.
    pub fn expect(&mut self, shape: Option<&Arc<Shape>>, is_replayed: bool) {
        self.baseline.next_is_replayed = is_replayed;
        self.baseline.next_shape = shape.filter(|shape| ***shape != Shape::default()).cloned();
    }

    /// Says that the first request carries another window's history, so its size tells nothing of the shape's.
    /// `scale` is that window's, if it is known.
    pub fn inherit(&mut self, scale: Option<Scale>) {
        self.baseline.inherits = true;
        self.baseline.scale = scale.map(|scale| Scale { is_calibrated: false, ..scale });
    }

    /// How its shape's characters turn into tokens, once a request has had a shape.
    pub fn scale(&self) -> Option<Scale> {
        self.baseline.scale
    }

    /// What the window would hold with no conversation in it. History that the transcript goes on from is
    /// left out, so this is `None` where no shape tells the baseline from that history.
    pub fn empty_size(&self) -> Option<u64> {
        let mut tokens = self.slots.baseline_tokens();
        if self.baseline.has_history
            && let Some(history) = self.baseline.held.get(&Section::Undivided)
        {
            let slots = self.slots.baseline.list().iter();
            tokens -= slots.filter(|slot| slot.entry == history.entry).map(|slot| slot.tokens).sum::<u64>();
        }
        (tokens > 0).then_some(tokens)
    }

    /// The baseline's entries that were opened since the last call.
    pub fn take_new_sections(&mut self) -> Vec<NewSection> {
        std::mem::take(&mut self.baseline.unlabelled)
    }

    /// Opens the window with what its first request carried beyond the messages, which are `waiting`.
    pub(super) fn open_baseline(
        &mut self,
        waiting: &mut [Incoming],
        request: &Request,
        make: &impl Fn(Kind) -> T,
    ) {
        let prompt = request.usage.prompt();
        let tokenizer = request.model.tokenizer;
        let content = Extent::sum(waiting.iter().map(|incoming| &incoming.piece.estimate), tokenizer);
        let opening = Opening { prompt, tokenizer, content, end: self.next_id() };
        self.baseline.opening = Some(opening);
        self.baseline.shape = self.baseline.next_shape.take();
        if self.baseline.scale.is_none() {
            self.baseline.scale = self.baseline.shape.as_ref().map(|shape| Scale::of(shape, opening));
        }

        let mut sections = Vec::new();
        if let (Some(shape), Some(scale)) = (&self.baseline.shape, self.baseline.scale) {
            sections = plan(shape, scale);
        }
        let mut free = prompt - fit(&mut sections, prompt);
        if self.baseline.scale.is_some_and(|scale| scale.is_calibrated) && !waiting.is_empty() {
            for incoming in waiting.iter_mut() {
                incoming.room = Extent::of(&incoming.piece.estimate, tokenizer).length;
            }
            sizing::share(waiting, free, |_| true);
            for incoming in waiting.iter_mut().filter(|incoming| incoming.is_adjustable()) {
                incoming.size.tokens = incoming.room;
            }
        }
        free = free.saturating_sub(total_room(waiting));
        self.baseline.has_history =
            self.baseline.inherits || (self.continues && free > LARGEST_CONTINUED_BASELINE);
        sections.push(undivided(free));
        self.lay_out(sections, request, make);
        self.rewound.clear();
    }

    /// Brings the baseline's slots in line with the request's shape.
    ///
    /// A known definition is the request's own, even in a fork or in a window that began before the period.
    /// So the first charged request gives it an entry that counts, and `earlier` does not pay for it.
    pub(super) fn follow_shape(&mut self, request: &Request, make: &impl Fn(Kind) -> T) {
        let next = self.baseline.next_shape.take();
        let has_changed = next.is_some() && next != self.baseline.shape;
        if has_changed {
            self.baseline.shape = next;
        }
        let (Some(shape), Some(opening)) = (self.baseline.shape.clone(), self.baseline.opening) else {
            return;
        };
        if has_changed || (request.charged && self.baseline.has_uncounted) {
            let sections = match self.baseline.scale {
                Some(scale) => self.replan(&shape, scale),
                None => self.divide(&shape, opening),
            };
            self.lay_out(sections, request, make);
        } else if !self.baseline.next_is_replayed {
            self.baseline.reported_layout = self.baseline.layout;
        }
    }

    /// Plans a shape that follows another. A section that is as long as it was keeps its size.
    fn replan(&self, shape: &Shape, scale: Scale) -> Vec<Planned> {
        let mut sections = plan(shape, scale);
        sections.push(undivided(0));
        let slots = self.slots.baseline.list().iter();
        let sizes: HashMap<EntryId, u64> = slots.map(|slot| (slot.entry, slot.tokens)).collect();
        for planned in &mut sections {
            let is_same =
                |held: &&KnownSection| held.layout == self.baseline.layout && held.length == planned.length;
            if let Some(held) = self.baseline.held.get(&planned.section).filter(is_same) {
                planned.tokens = sizes.get(&held.entry).copied().unwrap_or(0);
            }
        }
        sections
    }

    /// Plans the first shape of a window that began without one, as a fork does. The first request is
    /// measured again, and its messages give up or gain what the baseline gains or gives up.
    fn divide(&mut self, shape: &Shape, opening: Opening) -> Vec<Planned> {
        let scale = Scale::of(shape, opening);
        self.baseline.scale = Some(scale);
        let mut sections = plan(shape, scale);
        let before = self.slots.baseline_tokens();
        let is_first_message = |slot: &Slot| slot.entry < opening.end;
        let messages = self.slots.messages.tokens_of(&(0..opening.end));
        if !scale.is_calibrated || messages == 0 {
            let shown = fit(&mut sections, before);
            sections.push(undivided(before - shown));
            return sections;
        }
        let mut tokens_left = before + messages - fit(&mut sections, before + messages);
        let mut weight_left = messages;
        self.settle();
        self.slots.messages.rebuild(|slots| {
            for slot in slots.iter_mut().filter(|slot| is_first_message(slot)) {
                let weight = slot.tokens;
                slot.tokens = (u128::from(tokens_left) * u128::from(weight) / u128::from(weight_left)) as u64;
                tokens_left -= slot.tokens;
                weight_left -= weight;
            }
        });
        sections
    }

    /// Replaces the baseline's slots with these sections.
    fn lay_out(&mut self, sections: Vec<Planned>, request: &Request, make: &impl Fn(Kind) -> T) {
        self.settle_early();
        self.slots.baseline.settle(|bucket, slot, owed| self.entries.pay(bucket, slot, owed));
        self.baseline.layout += 1;
        let mut slots = Vec::new();
        for planned in sections.into_iter().filter(|planned| planned.tokens > 0) {
            let tokens = planned.tokens;
            let entry = self.entry_for(planned, request, make);
            let requests = self.get(entry).map_or(0, |entry| entry.account.body.requests);
            slots.push(Slot::new(entry, Class::Baseline, tokens, requests));
        }
        self.slots.baseline.rebuild(|old| *old = slots);
        self.baseline.has_uncounted = !request.charged;
    }

    /// The entry that pays for a section from this request on.
    fn entry_for(&mut self, planned: Planned, request: &Request, make: &impl Fn(Kind) -> T) -> EntryId {
        let Planned { section, length, tokens } = planned;
        let counts = request.charged && !(section == Section::Undivided && self.baseline.has_history);
        let before = self.baseline.held.remove(&section);
        let is_reported =
            |held: &KnownSection| held.is_reported || held.layout <= self.baseline.reported_layout;
        let was_reported = before.as_ref().is_some_and(is_reported);
        let usable = before
            .map(|held| held.entry)
            .filter(|&id| self.get(id).is_some_and(|entry| entry.counted || !counts));
        let entry = usable.unwrap_or_else(|| {
            let id = self.add(make(Kind::Baseline), counts);
            if let Some(entry) = self.get(id) {
                let tokens = if was_reported { 0 } else { tokens };
                entry.account.body.size = Some(Size { tokens, measured: false });
            }
            self.baseline.unlabelled.push(NewSection { entry: id, section: section.clone() });
            id
        });
        let is_reported = was_reported || !self.baseline.next_is_replayed;
        self.baseline
            .held
            .insert(section, KnownSection { entry, length, layout: self.baseline.layout, is_reported });
        entry
    }
}
