//! Reads one accessible.

use agent_bridge_protocol::Rect;
use futures_util::future::try_join_all;
use tokio::try_join;

use super::bus::{Answer, Bus, Silent};
use super::{hidden, wire};
use crate::elements::model::{EMBEDDED, Feature, Kind, Node, Object, Role, State, StateSet};
use crate::elements::outline::OutlineEntry;

pub const TEXT_CHARS: i32 = 2_000;
pub const WINDOW_COORDINATES: u32 = 1;
const LABELLED_BY: u32 = 2;
const TO_THE_END: i32 = -1;

/// A node with only its role, name, states and interfaces.
#[derive(Clone)]
pub struct Sketch {
    pub node: Node,
    pub child_count: Option<usize>,
    /// In order, if all of them are known.
    pub children: Option<Vec<Object>>,
}

/// None if it has gone.
pub async fn states(bus: &Bus, object: &Object) -> Answer<StateSet> {
    let words: Option<Vec<u32>> = bus.call(object, "Accessible.GetState", &()).await?;
    Ok(words.as_deref().and_then(wire::states))
}

pub async fn extents(bus: &Bus, object: &Object) -> Answer<Rect> {
    let extents: Option<(Rect,)> = bus.call(object, "Component.GetExtents", &WINDOW_COORDINATES).await?;
    Ok(extents.map(|(rect,)| rect).filter(|rect| rect.width > 0 && rect.height > 0 && rect.x != i32::MIN))
}

/// `known` spares asking for the states again.
pub async fn sketch(bus: &Bus, object: &Object, known: Option<StateSet>) -> Answer<Node> {
    let (states, role, name, interfaces) = try_join!(
        async { if known.is_some() { Ok(known) } else { states(bus, object).await } },
        bus.call::<u32>(object, "Accessible.GetRole", &()),
        bus.name(object),
        bus.call::<Vec<String>>(object, "Accessible.GetInterfaces", &()),
    )?;
    let interfaces = interfaces.unwrap_or_default();
    Ok(states.zip(role).map(|(states, role)| {
        Node::new(object.clone(), Role::from(role), name, states, wire::features(&interfaces))
    }))
}

/// One node, without its children. None if it has gone.
pub async fn node(bus: &Bus, object: &Object) -> Answer<Node> {
    match sketch(bus, object, None).await? {
        Some(sketch) => complete(bus, sketch).await.map(Some),
        None => Ok(None),
    }
}

pub async fn complete(bus: &Bus, node: Node) -> Result<Node, Silent> {
    let object = &node.object;
    let (extents, text, choice, value, label) = try_join!(
        async { if node.offers(Feature::Extents) { extents(bus, object).await } else { Ok(None) } },
        start_of_text(bus, &node),
        choice(bus, &node),
        async {
            if node.offers(Feature::Value) && node.role.has_number() {
                bus.get(object, "Value.CurrentValue").await
            } else {
                Ok(None)
            }
        },
        label_from_elsewhere(bus, &node),
    )?;
    Ok(Node {
        extents,
        text: choice.or(text),
        hides_text: bus.is_hidden(object),
        value,
        name: label.unwrap_or(node.name),
        ..node
    })
}

/// A select's chosen option, which it or its list may know.
async fn choice(bus: &Bus, node: &Node) -> Answer<String> {
    if !node.role.is(&[Role::ComboBox]) || node.has(State::Editable) {
        return Ok(None);
    }
    let list = match bus.child_at(&node.object, 0).await? {
        Some(list) => sketch(bus, &list, None).await?,
        None => None,
    };
    // GTK 3 logs a critical error when asked through an interface that the object lacks.
    let holders: Vec<_> =
        [node].into_iter().chain(&list).filter(|it| it.offers(Feature::Selection)).collect();
    for holder in holders {
        if let Some(option) = bus.object(&holder.object, "Selection.GetSelectedChild", &0_i32).await? {
            return Ok(Some(bus.name(&option).await?).filter(|name| !name.is_empty()));
        }
    }
    Ok(None)
}

async fn start_of_text(bus: &Bus, node: &Node) -> Answer<String> {
    // A label's name is its text as a rule, so one call can take it whole.
    if node.offers(Feature::Text)
        && node.role.is(&[Role::Label, Role::Static])
        && (1..TEXT_CHARS as usize).contains(&node.name.len())
    {
        let whole = bus.text(&node.object, TO_THE_END).await?;
        return Ok(Some(whole.unwrap_or_default().chars().take(TEXT_CHARS as usize).collect()));
    }
    shown_text(bus, node, TEXT_CHARS).await
}

/// Up to `most` characters of its own text. None if it has no text, or hides it on the screen.
pub async fn shown_text(bus: &Bus, node: &Node, most: i32) -> Answer<String> {
    if !node.offers(Feature::Text) || node.is_password() || bus.is_hidden(&node.object) {
        return Ok(None);
    }
    let length: i32 = bus.get(&node.object, "Text.CharacterCount").await?.unwrap_or(0);
    if length <= 0 {
        return Ok(Some(String::new()));
    }
    let text = bus.text(&node.object, length.min(most)).await?;
    if hidden::is_masked(bus, node, text.as_deref().unwrap_or_default()).await? {
        bus.mark_hidden(&node.object);
        return Ok(None);
    }
    Ok(text)
}

/// No part of a tree's read, since an outline does not show them. `GetActions` would be one call, but gives
/// translated names.
pub async fn actions(bus: &Bus, node: &Node) -> Result<Vec<String>, Silent> {
    if !node.offers(Feature::Actions) || node.kind() == Kind::Other {
        return Ok(Vec::new());
    }
    let count: i32 = bus.get(&node.object, "Action.NActions").await?.unwrap_or(0);
    let name = |index: i32| async move {
        Ok(bus.call(&node.object, "Action.GetName", &index).await?.unwrap_or_default())
    };
    try_join_all((0..count.min(32)).map(name)).await
}

pub async fn actions_of_each(bus: &Bus, entries: &[OutlineEntry<'_>]) -> Result<Vec<Vec<String>>, Silent> {
    try_join_all(entries.iter().map(|entry| actions(bus, entry.node))).await
}

/// For a nameless control: the name of its label, or else its description.
async fn label_from_elsewhere(bus: &Bus, node: &Node) -> Answer<String> {
    // GTK 3 and Qt name a select after its choice.
    let is_named = !node.name.is_empty() && !node.role.is(&[Role::ComboBox]);
    if is_named || !matches!(node.kind(), Kind::Control | Kind::Field) {
        return Ok(None);
    }
    let relations: Vec<(u32, Vec<wire::Reference>)> =
        bus.call(&node.object, "Accessible.GetRelationSet", &()).await?.unwrap_or_default();
    let labels = relations.into_iter().find(|(kind, _)| *kind == LABELLED_BY).map(|(_, labels)| labels);
    match &labels.and_then(|labels| wire::object(labels.into_iter().next()?)) {
        Some(label) if node.name.is_empty() => text_of_label(bus, label).await,
        Some(label) => Ok(Some(bus.name(label).await?).filter(|name| !name.is_empty())),
        None if node.name.is_empty() => bus.description(&node.object).await,
        None => Ok(None),
    }
}

/// The labels of GTK 4's menu items have text, but no name.
async fn text_of_label(bus: &Bus, label: &Object) -> Answer<String> {
    let Some(label) = sketch(bus, label, None).await? else { return Ok(None) };
    let text = if label.name.is_empty() { start_of_text(bus, &label).await? } else { Some(label.name) };
    Ok(text.map(|text| text.replace(EMBEDDED, "")).filter(|text| !text.is_empty()))
}
