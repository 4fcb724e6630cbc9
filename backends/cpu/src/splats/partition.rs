//! Partitions a tile's entries into those that this wave blends and those that wait for a later
//! one. Entries that touch no open block are dropped.

use tidemark_graph::memory::{self, OutOfMemory};

use crate::bins::Entry;

/// The buffers only grow, so that they are cleared once and not for every tile.
#[derive(Default)]
pub(super) struct Partition {
    due: Vec<Entry>,
    due_len: usize,
    later: Vec<Entry>,
    later_len: usize,
}

impl Partition {
    /// Empties both parts, and makes room for `len` entries.
    pub(super) fn reset(&mut self, len: usize) -> Result<(), OutOfMemory> {
        self.due_len = 0;
        self.later_len = 0;
        for part in [&mut self.due, &mut self.later] {
            memory::resize(part, len.max(part.len()), Entry::default())?;
        }
        Ok(())
    }

    /// Adds entries that are all known to be due.
    pub(super) fn add_due(&mut self, entries: &[Entry]) {
        self.due[self.due_len..][..entries.len()].copy_from_slice(entries);
        self.due_len += entries.len();
    }

    /// Entries are due if their keys are below `end_key`.
    pub(super) fn add(&mut self, entries: &[Entry], open: u64, end_key: u32) {
        if open == u64::MAX {
            self.add_where(entries, end_key, |_| true);
        } else {
            self.add_where(entries, end_key, |entry| entry.parts() & open != 0);
        }
    }

    #[inline(always)]
    fn add_where(&mut self, entries: &[Entry], end_key: u32, is_seen: impl Fn(Entry) -> bool) {
        let due = &mut self.due[self.due_len..][..entries.len()];
        let later = &mut self.later[self.later_len..][..entries.len()];
        let mut due_len = 0;
        let mut later_len = 0;
        // Each entry is written to both parts, since a branch would be unpredictable.
        for &entry in entries {
            let is_seen = is_seen(entry);
            let is_due = entry.key() < end_key;
            due[due_len] = entry;
            later[later_len] = entry;
            due_len += usize::from(is_seen & is_due);
            later_len += usize::from(is_seen & !is_due);
        }
        self.due_len += due_len;
        self.later_len += later_len;
    }

    pub(super) fn due(&mut self) -> &mut [Entry] {
        &mut self.due[..self.due_len]
    }

    pub(super) fn later(&self) -> &[Entry] {
        &self.later[..self.later_len]
    }
}
