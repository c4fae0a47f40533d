//! Bounds the memory that a client can make the server hold, by making the client wait.
//!
//! A request is in the backlog from when it is read until its reply has been written. When the backlog is
//! full, nothing more is read. It holds many requests, so that a cancellation behind them is still seen. But
//! only a few get a turn to run, and each keeps its turn until the client has taken the reply, which can be
//! megabytes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::RequestId;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::message::LINE_BYTES;

pub const MOST_REQUESTS: usize = 1_024;
const BACKLOG_BYTES: usize = 2 * LINE_BYTES;
const TURNS_IN_A_LANE: usize = 8;

/// A queue of requests, of which only a few run at once, first come first served.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    /// All actions share one lane, since they must start in the order in which they were sent.
    Actions,
    /// Each other tool has its own lane, so that long waits hold up neither a screenshot nor a stop.
    Tool(&'static str),
    Listings,
}

pub struct Backlog {
    bytes: Arc<Semaphore>,
    lanes: Mutex<HashMap<Lane, Arc<Semaphore>>>,
    unanswered: Mutex<HashMap<RequestId, Slot>>,
    /// How many requests are in the backlog.
    length: watch::Sender<usize>,
}

/// One request's share of the backlog, which is given back when this is dropped.
pub struct Slot {
    permits: Vec<OwnedSemaphorePermit>,
    length: watch::Sender<usize>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.length.send_modify(|length| *length -= 1);
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backlog {
    pub fn new() -> Self {
        Self {
            bytes: Arc::new(Semaphore::new(BACKLOG_BYTES)),
            lanes: Mutex::default(),
            unanswered: Mutex::default(),
            length: watch::Sender::new(0),
        }
    }

    /// Waits for room for a request that takes this much memory.
    pub async fn enter(&self, bytes: usize) -> Slot {
        let share = bytes.clamp(BACKLOG_BYTES / MOST_REQUESTS, BACKLOG_BYTES);
        let permit = self.bytes.clone().acquire_many_owned(share as u32).await;
        self.length.send_modify(|length| *length += 1);
        Slot { permits: Vec::from_iter(permit), length: self.length.clone() }
    }

    pub fn is_unanswered(&self, id: &RequestId) -> bool {
        locked(&self.unanswered).contains_key(id)
    }

    pub fn keep(&self, id: RequestId, slot: Slot) {
        locked(&self.unanswered).insert(id, slot);
    }

    /// Takes out a request's slot. Returns None if the request has been answered or cancelled.
    pub fn take(&self, id: &RequestId) -> Option<Slot> {
        locked(&self.unanswered).remove(id)
    }

    /// Waits until the request may run in its lane. It keeps that turn until its slot is dropped.
    pub async fn take_turn(&self, id: &RequestId, lane: Lane) {
        let new_lane = || Arc::new(Semaphore::new(TURNS_IN_A_LANE));
        let turns = locked(&self.lanes).entry(lane).or_insert_with(new_lane).clone();
        let turn = turns.acquire_owned().await;
        if let Some(slot) = locked(&self.unanswered).get_mut(id) {
            slot.permits.extend(turn);
        }
    }

    pub async fn emptied(&self) {
        // We hold the sender, so this cannot fail.
        let _ = self.length.subscribe().wait_for(|length| *length == 0).await;
    }

    /// Returns once no request has come or gone for this long.
    pub async fn stalled(&self, patience: Duration) {
        let mut length = self.length.subscribe();
        while tokio::time::timeout(patience, length.changed()).await.is_ok() {}
    }
}
