//! The timestamps of recent events of ours, by which they are told from others'.

use std::collections::VecDeque;

/// Many batches' worth of events.
const KEPT: usize = 4_096;

#[derive(Default)]
pub struct Timestamps(VecDeque<u64>);

impl Timestamps {
    /// Each must be later than the last.
    pub fn add(&mut self, stamp: u64) {
        if self.0.len() == KEPT {
            self.0.pop_front();
        }
        self.0.push_back(stamp);
    }

    pub fn has(&self, stamp: u64) -> bool {
        self.0.binary_search(&stamp).is_ok()
    }

    pub fn last(&self) -> Option<u64> {
        self.0.back().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_are_kept() {
        let (mut stamps, last) = (Timestamps::default(), 2 * KEPT as u64);
        (0..=last).step_by(2).for_each(|stamp| stamps.add(stamp));
        assert_eq!([0, 2, 3, last].map(|stamp| stamps.has(stamp)), [false, true, false, true]);
        assert_eq!(stamps.last(), Some(last));
    }
}
