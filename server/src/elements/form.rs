//! Spares a run the reading of a whole browser window for each field of a form that it fills in.

use futures_util::future::try_join_all;

use super::Scene;
use super::act::Element;
use super::atspi::{describe, optional, shape};
use super::model::{Kind, Node, Role, State, Surface};
use super::target::{Purpose, Target};
use crate::base::failure::Result;
use crate::base::naming;
use crate::link::Job;

/// The tree in which a field has just been filled in.
pub struct Form {
    scene: Scene,
    surface: Surface,
}

impl Form {
    pub fn around(Element { scene, surface, .. }: Element<'_>) -> Self {
        Self { scene, surface }
    }

    /// Finds a page's text field in that tree, and asks the browser whether it is still the same. None if the target
    /// is anything else, or anything about it, its page or the windows has changed.
    pub async fn field<'a>(self, target: &Target, job: &'a Job) -> Result<Option<Element<'a>>> {
        let Self { mut scene, surface } = self;
        // A role or a part of a name could by now fit another field better.
        let is_named_in_full = target.query().is_none_or(|query| {
            let is_named = |field: &Node| query.name.is_some_and(|it| naming::is_whole(&field.name, it));
            surface.nodes().filter(|node| is_plain_field(node) && is_named(node)).count() == 1
        });
        if !is_named_in_full || target.has_path() {
            return Ok(None);
        }
        let places = |scene: &Scene| {
            Vec::from_iter(scene.windows.iter().map(|it| (it.id, it.frame, it.focused, it.denied)))
        };
        let before = places(&scene);
        scene.refresh().await?;
        if places(&scene) != before {
            return Ok(None);
        }
        let element = target.find(job, scene.keeping(vec![surface]), Purpose::Act).await?;
        Ok(is_as_it_was_read(&element).await?.then_some(element))
    }
}

/// Only a browser takes what is hidden out of its tree. Elsewhere a field could appear in a tree of the same shape.
async fn is_as_it_was_read(element: &Element<'_>) -> Result<bool> {
    let (bus, known) = (&element.scene.bus, element.node()?);
    let ancestry = element.surface.nodes_down_to(&element.object).unwrap_or_default();
    let page = ancestry.into_iter().find(|node| node.role == Role::DocumentWeb);
    let Some(page) = page.filter(|_| is_plain_field(known)) else { return Ok(false) };
    let others = page.walk().filter(|node| node.kind() == Kind::Field && node.object != known.object);
    let (now, has_same_shape, other_names) = tokio::try_join!(
        describe::node(bus, &known.object),
        shape::is_unchanged(bus, page),
        try_join_all(others.map(|other| optional(bus.name(&other.object)))),
    )?;
    let has_namesake = other_names.iter().flatten().any(|name| naming::is_whole(name, &known.name));
    Ok(has_same_shape && !has_namesake && now.is_some_and(|now| is_unchanged(known, &now)))
}

fn is_plain_field(node: &Node) -> bool {
    node.role.word() == "textbox" && node.children.is_empty() && !node.name.is_empty()
}

fn is_unchanged(known: &Node, now: &Node) -> bool {
    let states = [State::Showing, State::Enabled, State::Editable, State::ReadOnly];
    (known.role, &known.name, known.extents, &known.text) == (now.role, &now.name, now.extents, &now.text)
        && states.into_iter().all(|state| known.has(state) == now.has(state))
}
