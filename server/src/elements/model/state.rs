//! The set of states that an element has.

use super::State;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StateSet(u64);

impl StateSet {
    pub fn contains(self, state: State) -> bool {
        self.0 & (1 << state as u32) != 0
    }

    pub fn insert(&mut self, state: State) {
        self.0 |= 1 << state as u32;
    }

    pub fn remove(&mut self, state: State) {
        self.0 &= !(1 << state as u32);
    }

    pub fn iter(self) -> impl Iterator<Item = State> {
        State::ALL.iter().copied().filter(move |state| self.contains(*state))
    }
}

impl FromIterator<State> for StateSet {
    fn from_iter<I: IntoIterator<Item = State>>(states: I) -> Self {
        Self(states.into_iter().fold(0, |bits, state| bits | (1 << state as u32)))
    }
}
