//! Which keys and buttons are down, and on whose behalf.

use crate::mutter::Control;
use crate::runtime::job::Client;

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    /// Released when the running job ends.
    Job,
    /// Released when that client cancels or leaves the bus.
    Client(Client),
    /// Stays down after its caller has left the bus, until the time limit on holds.
    Detached,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub control: Control,
    pub owner: Owner,
    /// The keysym that it is held for, by which it is found again under any layout. 0 for none.
    pub keysym: u32,
}

#[derive(Default)]
pub struct Held(Vec<Hold>);

impl Held {
    /// False if the control is already down, and so must not be pressed again.
    pub fn add(&mut self, hold: Hold) -> bool {
        let is_new = !self.contains(hold.control);
        if is_new {
            self.0.push(hold);
        }
        is_new
    }

    /// The controls to release, last pressed first.
    pub fn remove(&mut self, which: impl Fn(&Hold) -> bool) -> Vec<Control> {
        let mut controls: Vec<_> =
            self.0.extract_if(.., |hold| which(hold)).map(|hold| hold.control).collect();
        controls.reverse();
        controls
    }

    pub fn contains(&self, control: Control) -> bool {
        self.0.iter().any(|hold| hold.control == control)
    }

    /// The connected client that holds something. Only one can, since it keeps the input lock.
    pub fn client(&self) -> Option<Client> {
        self.0.iter().find_map(|hold| match &hold.owner {
            Owner::Client(client) => Some(client.clone()),
            _ => None,
        })
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn owner() -> impl Strategy<Value = Owner> {
        prop::sample::select(vec![
            Owner::Job,
            Owner::Detached,
            Owner::Client("a".into()),
            Owner::Client("b".into()),
        ])
    }

    proptest! {
        #[test]
        fn every_press_gets_exactly_one_release(steps in prop::collection::vec((any::<bool>(), 9..14_u32, owner()), 0..60)) {
            let (mut held, mut down) = (Held::default(), Vec::new());
            for (press, code, owner) in steps {
                let control = Control::Key(code);
                if !press {
                    for released in held.remove(|hold| hold.owner == owner) {
                        prop_assert!(down.contains(&released));
                        down.retain(|other| *other != released);
                    }
                } else if held.add(Hold { control, owner, keysym: 0 }) {
                    prop_assert!(!down.contains(&control));
                    down.push(control);
                }
            }
            down.reverse();
            prop_assert_eq!(held.remove(|_| true), down);
        }
    }
}
