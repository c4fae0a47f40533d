//! What an agent saw in a screenshot or tree, kept so that an action aimed by it can be checked.

use std::time::Duration;

use agent_bridge_protocol::{Point, Rect};
use serde::{Deserialize, Serialize};

use super::Call;
use crate::base::failure::{Category, Failure, Result};
use crate::base::fields::Field;
use crate::base::reply::Reply;
use crate::base::store::Stored;
use crate::base::view::View;
use crate::base::{blocking, naming};

/// How old an observation may be on a server that requires one. This allows for a slow model's response.
const FRESH_FOR: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Image {
    pub region: Rect,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Observation {
    pub image: Option<Image>,
    /// The one window that was looked at, whatever covered it.
    pub window: Option<u32>,
    /// Windows and menus with their frames, from the top down.
    stack: Vec<(u32, Rect)>,
    shell_in_front: bool,
    monitors: Vec<Rect>,
    /// When it was made, in seconds since boot. That clock keeps counting during a suspend.
    made_at_s: i64,
    used: bool,
}

impl Stored for Observation {
    const KIND: &str = "observations";
    const PREFIX: char = 'o';
    const MOST: usize = 64;
}

fn seconds_since_boot() -> i64 {
    rustix::time::clock_gettime(rustix::time::ClockId::Boottime).tv_sec
}

fn monitors_of(view: View<'_>) -> Vec<Rect> {
    view.layout.monitors.iter().map(|monitor| monitor.rect).collect()
}

pub fn stale(why: impl Into<String>) -> Failure {
    let hint = "Look again with screenshot or ui_tree, and aim by that. focus_window uncovers a window.";
    Failure::new(Category::ExecutionFailure, "stale_observation", why, hint)
}

impl Observation {
    /// `view` must be taken before the screenshot or tree is, so that a change in between makes the
    /// observation stale.
    pub fn of(view: View<'_>, window: Option<u32>, image: Option<Image>) -> Self {
        let mut stack = view.stack();
        if let Some(id) = window {
            stack.retain(|other| other.popup && view.owner(other).id == id);
            stack.extend(view.window(id));
        }
        Self {
            image,
            window,
            stack: stack.iter().map(|window| (window.id, window.frame)).collect(),
            shell_in_front: view.layout.shell_in_front,
            monitors: monitors_of(view),
            made_at_s: seconds_since_boot(),
            used: false,
        }
    }

    /// Stores the observation, and adds its id to the reply. If it cannot be stored, the reply only gets a
    /// note, since it is still useful.
    pub async fn attach(self, call: &Call, reply: Reply) -> Result<Reply> {
        let store = call.job.store().await?;
        let add = move || {
            store.update(|contents| {
                contents.last_id += 1;
                contents.entries.push((contents.last_id, self));
                Self::name(contents.last_id)
            })
        };
        Ok(match blocking(add).await {
            Ok(name) => reply.field(Field::Observation(name)),
            Err(failure) => reply.notes([format!("there is no observation: {}", failure.message)]),
        })
    }

    pub async fn recall(call: &Call, name: &str) -> Result<Self> {
        let (store, wanted) = (call.job.store().await?, name.to_owned());
        let found = blocking(move || store.look_up(&wanted)).await?;
        found.ok_or_else(|| {
            stale(format!("the observation {} is unknown, or long past", naming::quoted(name)))
        })
    }

    /// Marks the observation as used, and fails if it is used or too old. Call this only while holding the
    /// input lock, so that two calls cannot use the same one.
    pub async fn use_up(&self, call: &Call, name: &str) -> Result<()> {
        if self.used {
            return Err(stale(
                "that observation has been used, and this server requires a fresh one for each action",
            ));
        }
        if seconds_since_boot() - self.made_at_s > FRESH_FOR.as_secs().cast_signed() {
            return Err(stale(format!("that observation is over {} s old", FRESH_FOR.as_secs())));
        }
        let (store, name) = (call.job.store().await?, name.to_owned());
        blocking(move || {
            store.update::<Self, _>(|contents| contents.get(&name).into_iter().for_each(|it| it.used = true))
        })
        .await
    }

    /// Refuses unless what was at the point is still there, in the same place and on top.
    pub fn check(&self, now: View<'_>, point: Point) -> Result<()> {
        if self.monitors != monitors_of(now) {
            return Err(stale("the monitors have changed"));
        }
        let cover = now.top_at(point);
        let what_is_there = cover.map_or("the shell".to_owned(), |window| format!("window {}", window.id));
        let Some(&(id, frame)) = self.stack.iter().find(|(_, frame)| frame.contains(point)) else {
            return match self.window {
                Some(id) => {
                    Err(stale(format!("{point} is outside window {id}, which is all that was observed")))
                }
                None if cover.is_some() => Err(stale(format!("{what_is_there} has come to {point}"))),
                None if self.shell_in_front != now.layout.shell_in_front => {
                    Err(stale("the overview, or a menu or dialog of the shell, has opened or closed"))
                }
                None => Ok(()),
            };
        };
        match now.window(id) {
            None => Err(stale(format!("window {id} has closed"))),
            Some(window) if window.frame != frame => {
                Err(stale(format!("window {id} has moved, and is now {}", window.frame)))
            }
            Some(window) if cover != Some(window) => {
                Err(stale(format!("window {id} is hidden at {point}, where {what_is_there} is")))
            }
            Some(_) => Ok(()),
        }
    }
}
