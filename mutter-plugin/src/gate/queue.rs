//! The input lock: one call has it at a time, in order of arrival.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use agent_bridge_protocol::{Error, ErrorKind, Result, limits};
use event_listener::Event;

use crate::runtime::job::Client;

#[derive(Default)]
pub struct Queue {
    /// Each ticket, with its owner.
    line: RefCell<VecDeque<(u64, Client)>>,
    last_ticket: Cell<u64>,
    holder: Cell<Option<u64>>,
    /// A client that has left a key or button down. Only its calls get the lock until it lets go.
    reserved_for: RefCell<Option<Client>>,
    pub moved: Event,
}

/// A place in the queue, which is given up when this is dropped.
pub struct Place<'a> {
    queue: &'a Queue,
    ticket: u64,
    /// How many calls were ahead of this one when it joined.
    pub behind: u32,
}

impl Queue {
    pub fn join(&self, client: &Client) -> Result<Place<'_>> {
        if self.len() >= limits::QUEUED_JOBS {
            let message = format!("{} actions are already waiting", limits::QUEUED_JOBS);
            return Err(Error::new(ErrorKind::Busy, message, "Wait for earlier actions to end."));
        }
        let behind = match self.reserved_for() {
            Some(reserver) if reserver == *client => {
                self.line.borrow().iter().filter(|(_, owner)| owner == client).count()
            }
            Some(_) if self.holder.get().is_none() => self.len() + 1,
            _ => self.len(),
        };
        let ticket = self.last_ticket.get() + 1;
        self.last_ticket.set(ticket);
        self.line.borrow_mut().push_back((ticket, client.clone()));
        self.advance();
        Ok(Place { queue: self, ticket, behind: behind as u32 })
    }

    pub fn len(&self) -> usize {
        self.line.borrow().len()
    }

    pub fn is_taken(&self) -> bool {
        self.holder.get().is_some()
    }

    pub fn reserved_for(&self) -> Option<Client> {
        self.reserved_for.borrow().clone()
    }

    pub fn reserve_for(&self, reserver: Option<Client>) {
        self.reserved_for.replace(reserver);
        self.advance();
    }

    fn advance(&self) {
        if !self.is_taken() {
            let (line, reserver) = (self.line.borrow(), self.reserved_for());
            let next =
                line.iter().find(|(_, owner)| reserver.as_ref().is_none_or(|reserver| reserver == owner));
            self.holder.set(next.map(|(ticket, _)| *ticket));
        }
        self.moved.notify(usize::MAX);
    }
}

impl Place<'_> {
    pub fn has_turn(&self) -> bool {
        self.queue.holder.get() == Some(self.ticket)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.queue.line.borrow_mut().retain(|(ticket, _)| *ticket != self.ticket);
        if self.has_turn() {
            self.queue.holder.take();
        }
        self.queue.advance();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_take_turns_in_order_of_arrival() {
        let queue = Queue::default();
        let [first, second, third] = ["a", "b", "c"].map(|client| queue.join(&client.into()).unwrap());
        drop(second);
        assert!(first.has_turn() && !third.has_turn());
        drop(first);
        assert_eq!((third.has_turn(), third.behind), (true, 2));
    }

    #[test]
    fn a_client_that_holds_a_key_goes_on_before_the_others() {
        let queue = Queue::default();
        queue.reserve_for(Some("a".into()));
        let [other, own] = ["b", "a"].map(|client| queue.join(&client.into()).unwrap());
        assert_eq!([(other.has_turn(), other.behind), (own.has_turn(), own.behind)], [(false, 1), (true, 0)]);
        queue.reserve_for(None);
        assert!(!other.has_turn());
        drop(own);
        assert!(other.has_turn());
    }

    #[test]
    fn a_full_queue_refuses() {
        let queue = Queue::default();
        let _places: Vec<_> = (0..limits::QUEUED_JOBS).map(|_| queue.join(&"a".into()).unwrap()).collect();
        assert_eq!(queue.join(&"a".into()).err().unwrap().kind, ErrorKind::Busy);
    }
}
