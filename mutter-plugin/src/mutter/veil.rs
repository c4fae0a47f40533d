//! Leaves actors out of a paint. An opacity override queues no redraw, so nothing flickers.

use glib::Object;
use glib::object::ObjectExt;

use super::actor::children_of;
use super::{Mutter, Window, borrowed, raw, sys};

/// As `extension-stub/ui/overlay.js` names it.
const OVERLAY: &str = "agent-bridge-overlay";

/// Hides its actors until it is dropped.
pub struct Veil(Vec<Object>);

impl Mutter {
    /// Over our own overlay; and with `denied`, over those windows and all that may show or name them.
    pub fn veil(&self, denied: Option<&[Window]>) -> Veil {
        let mut hidden = children_of(&self.stage);
        hidden.retain(|actor| actor.property::<Option<String>>("name").as_deref() == Some(OVERLAY));
        if let Some(denied) = denied {
            let allowed = self.managed_windows().into_iter().filter(|window| !denied.contains(window));
            let secrets = Secrets {
                allowed: allowed.filter_map(|window| window.actor()).collect(),
                titles: denied.iter().map(Window::title).filter(|title| !title.is_empty()).collect(),
            };
            secrets.find(&self.stage, &mut hidden);
        }
        // A clone paints its source at its own opacity, so every level is overridden.
        let mut index = 0;
        while let Some(children) = hidden.get(index).map(children_of) {
            hidden.extend(children);
            index += 1;
        }
        hidden.iter().for_each(|actor| set_override(actor, 0));
        Veil(hidden)
    }
}

struct Secrets {
    /// The actors of all other windows. One that has closed still has an actor while it fades.
    allowed: Vec<Object>,
    titles: Vec<String>,
}

impl Secrets {
    fn find(&self, actor: &Object, found: &mut Vec<Object>) {
        if self.is_shown_by(actor) {
            return found.push(actor.clone());
        }
        let before = found.len();
        children_of(actor).iter().for_each(|child| self.find(child, found));
        // The overview's previews can be painted from a cached picture of their children.
        if found.len() > before && actor.type_().name().ends_with("WindowPreview") {
            found.push(actor.clone());
        }
    }

    fn is_shown_by(&self, actor: &Object) -> bool {
        let is_a = |name| glib::Type::from_name(name).is_some_and(|kind| actor.type_().is_a(kind));
        if is_a("MetaWindowActor") {
            return !self.allowed.contains(actor);
        }
        if is_a("ClutterText") {
            return actor.property::<Option<String>>("text").is_some_and(|text| self.titles.contains(&text));
        }
        // SAFETY: getters that lend their results; the type is checked before the cast.
        unsafe {
            if is_a("ClutterClone") {
                let source = borrowed(sys::clutter_clone_get_source(raw(actor)));
                return source.is_some_and(|source| self.is_shown_by(&source));
            }
            // The shell's own snapshots: of a window that is changing size, or in its screenshot tool.
            let content = borrowed(sys::clutter_actor_get_content(raw(actor)));
            content.is_some_and(|content| content.type_().name() == "ClutterTextureContent")
        }
    }
}

fn set_override(actor: &Object, opacity: i32) {
    // SAFETY: -1 means none.
    unsafe { sys::clutter_actor_set_opacity_override(raw(actor), opacity) }
}

impl Drop for Veil {
    fn drop(&mut self) {
        self.0.iter().for_each(|actor| set_override(actor, -1));
    }
}
