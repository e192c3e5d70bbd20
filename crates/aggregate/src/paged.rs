//! A long list that grows without moving.

use std::ops::{Index, IndexMut};

const PAGE_LENGTH: usize = 4096;

/// A list that is kept in pages, because a vector needs its memory twice while it grows.
pub struct Paged<T> {
    /// All but the last are full.
    pages: Vec<Vec<T>>,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Paged { pages: Vec::new() }
    }
}

impl<T> Paged<T> {
    /// Adds an item at the end.
    #[inline]
    pub fn push(&mut self, item: T) {
        if self.pages.last().is_none_or(|page| page.len() == PAGE_LENGTH) {
            // Most lists are short, so the first page starts small.
            let room = if self.pages.is_empty() { 0 } else { PAGE_LENGTH };
            self.pages.push(Vec::with_capacity(room));
        }
        let last = self.pages.len() - 1;
        self.pages[last].push(item);
    }

    /// How many items there are.
    pub fn len(&self) -> usize {
        self.pages.last().map_or(0, |last| (self.pages.len() - 1) * PAGE_LENGTH + last.len())
    }

    /// The item that was added last.
    pub fn last(&self) -> Option<&T> {
        self.pages.last()?.last()
    }

    /// The items, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        (0..self.len()).map(|position| &self[position])
    }

    /// The same, to be changed.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.pages.iter_mut().flatten()
    }
}

impl<T> Index<usize> for Paged<T> {
    type Output = T;

    fn index(&self, position: usize) -> &T {
        &self.pages[position / PAGE_LENGTH][position % PAGE_LENGTH]
    }
}

impl<T> IndexMut<usize> for Paged<T> {
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.pages[position / PAGE_LENGTH][position % PAGE_LENGTH]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_positions_across_pages() {
        let mut list = Paged::default();
        for position in 0..=2 * PAGE_LENGTH {
            assert_eq!(list.len(), position);
            list.push(position);
            assert_eq!(list.last(), Some(&position));
        }
        assert!(list.iter().copied().eq(0..=2 * PAGE_LENGTH));
    }
}
