//! What the scene graph says: who would receive input, and whether a window is on screen.

use agent_bridge_protocol::{Point, Rect};
use glib::Object;
use glib::object::ObjectExt;

use super::grab::is_client_grab;
use super::signals::SignalHandler;
use super::{Mutter, Wakeups, Window, borrowed, raw, sys};

const MOST_SURFACES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipient {
    Shell,
    Window(u32),
    /// The dialog that offers to kill this window's process.
    ForceQuitDialog(u32),
}

impl Mutter {
    pub fn key_recipient(&self) -> Recipient {
        match self.key_focus() {
            Some(actor) => recipient_behind(actor),
            None if self.shell_has_grab() => Recipient::Shell,
            // An open menu gets the keys wherever the focus is. During a drag, mutter keeps them.
            None if self.client_has_grab() => self.menu_owner().map_or(Recipient::Shell, Recipient::Window),
            None => self.focused_window().map_or(Recipient::Shell, |window| Recipient::Window(window.id())),
        }
    }

    pub fn pointer_recipient(&self, point: Point) -> Recipient {
        if self.shell_has_grab() {
            return Recipient::Shell;
        }
        self.actor_at(point).map_or(Recipient::Shell, recipient_behind)
    }

    fn actor_at(&self, point: Point) -> Option<Object> {
        let (x, y) = (point.x as f32, point.y as f32);
        // SAFETY: a lent actor, or NULL.
        unsafe {
            borrowed(sys::clutter_stage_get_actor_at_pos(raw(&self.stage), sys::CLUTTER_PICK_REACTIVE, x, y))
        }
    }

    /// The point is in an X11 window, but the pointer would reach what is behind that. The process that draws
    /// title bars also says where such a window takes the pointer, and it learns late of a new window or size.
    pub fn pointer_falls_through(&self, point: Point) -> bool {
        let mut from_the_top = self.windows().into_iter().rev();
        let shown = from_the_top.find(|window| window.is_on_screen() && window.frame().contains(point));
        if !shown.is_some_and(|window| window.is_x11() && window.0.property("decorated")) {
            return false;
        }
        self.actor_at(point).is_some_and(|actor| match recipient_behind(actor.clone()) {
            Recipient::Window(id) => from_the_top.any(|window| window.id() == id),
            _ => actor.type_().name() == "MetaBackgroundActor",
        })
    }

    fn key_focus(&self) -> Option<Object> {
        // SAFETY: a lent actor; for no focus, NULL or (before GNOME 48) the stage.
        unsafe { borrowed(sys::clutter_stage_get_key_focus(raw(&self.stage))) }
            .filter(|actor| *actor != self.stage && !is_client_grab(actor))
    }

    /// Calls `handler` whenever the keys start going to another window or part of the shell.
    pub fn on_key_focus(&self, handler: impl Fn() + Clone + 'static) -> [SignalHandler; 2] {
        [
            SignalHandler::new(&self.stage, "notify::key-focus", handler.clone()),
            SignalHandler::new(&self.display, "notify::focus-window", handler),
        ]
    }

    /// A part of the shell has changed, and is not yet in its place.
    pub fn awaits_layout(&self) -> bool {
        // SAFETY: the stage lives. It never has an allocation itself.
        unsafe { any_child_awaits_layout(raw(&self.stage)) }
    }

    /// Something has changed that no frame has drawn yet.
    pub fn has_redraw_queued(&self) -> bool {
        let stage = raw(&self.stage);
        // SAFETY: the stage is an actor, and lends its views.
        unsafe {
            // Asking with a layout still due would make Clutter warn.
            self.awaits_layout() || {
                let first = sys::clutter_actor_peek_stage_views(stage).as_ref();
                let views: Vec<_> =
                    std::iter::successors(first, |link| link.next.as_ref()).map(|link| link.data).collect();
                views.is_empty()
                    || views.into_iter().any(|view| {
                        sys::clutter_stage_is_redraw_queued_on_view(stage.cast(), view.cast()) != 0
                    })
            }
        }
    }

    /// Mutter stops the frame callbacks of a window that nobody sees. An invisible clone starts them.
    pub fn keep_drawing(&self, window: &Window) -> Option<InvisibleClone> {
        let source = window.actor()?;
        // SAFETY: the new actor's floating reference is sunk by `borrowed`.
        unsafe {
            let clone = borrowed(sys::clutter_clone_new(raw(&source)))?;
            sys::clutter_actor_set_opacity(raw(&clone), 0);
            sys::clutter_actor_set_size(raw(&clone), 1.0, 1.0);
            sys::clutter_actor_add_child(raw(&self.stage), raw(&clone));
            Some(InvisibleClone(clone))
        }
    }
}

/// # Safety
/// `actor` is live.
unsafe fn any_child_awaits_layout(actor: *mut sys::ClutterActor) -> bool {
    let present = |child: *mut sys::ClutterActor| Some(child).filter(|child| !child.is_null());
    // SAFETY: getters that lend their results, and change nothing.
    unsafe {
        let first = present(sys::clutter_actor_get_first_child(actor));
        std::iter::successors(first, |child| present(sys::clutter_actor_get_next_sibling(*child)))
            .filter(|child| sys::clutter_actor_is_mapped(*child) != 0)
            .any(|child| sys::clutter_actor_has_allocation(child) == 0 || any_child_awaits_layout(child))
    }
}

/// The actor, its parent, and so on.
pub(super) fn lineage(actor: &Object) -> impl Iterator<Item = Object> + use<> {
    // SAFETY: a lent actor, or NULL.
    std::iter::successors(Some(actor.clone()), |actor| unsafe {
        borrowed(sys::clutter_actor_get_parent(raw(actor)))
    })
}

pub(super) fn children_of(actor: &Object) -> Vec<Object> {
    // SAFETY: getters that lend their results.
    unsafe {
        let first = borrowed(sys::clutter_actor_get_first_child(raw(actor)));
        std::iter::successors(first, |child| borrowed(sys::clutter_actor_get_next_sibling(raw(child))))
            .collect()
    }
}

/// Where the first and the last corner of `actor` are, in the units of `ancestor`.
pub(super) fn corners_within(ancestor: &Object, actor: &Object) -> [Point; 2] {
    let (mut width, mut height) = (0.0, 0.0);
    // SAFETY: the outputs are writable.
    unsafe {
        sys::clutter_actor_get_size(raw(actor), &mut width, &mut height);
        [(0.0, 0.0), (width, height)].map(|(x, y)| {
            let corner = sys::graphene_point3d_t { x, y, z: 0.0 };
            let mut placed = corner;
            sys::clutter_actor_apply_relative_transform_to_point(
                raw(actor),
                raw(ancestor),
                &corner,
                &mut placed,
            );
            Point::new(placed.x, placed.y)
        })
    }
}

fn recipient_behind(actor: Object) -> Recipient {
    // The only St widgets inside a window's actor are those of the Force Quit dialog.
    let mut in_shell_widget = false;
    // SAFETY: getters that lend their results; the type is checked before the cast.
    unsafe {
        for actor in lineage(&actor) {
            if sys::shim_is_window_actor(raw(&actor)) == 0 {
                in_shell_widget |= !actor.type_().name().starts_with("Meta");
            } else if let Some(window) = borrowed(sys::meta_window_actor_get_meta_window(raw(&actor))) {
                let id = Window(window).id();
                return if in_shell_widget { Recipient::ForceQuitDialog(id) } else { Recipient::Window(id) };
            }
        }
    }
    Recipient::Shell
}

pub struct InvisibleClone(Object);

impl Drop for InvisibleClone {
    fn drop(&mut self) {
        // SAFETY: nobody else destroys it.
        unsafe { sys::clutter_actor_destroy(raw(&self.0)) }
    }
}

impl Window {
    /// It is painted: not minimized, on another workspace or behind the overview.
    pub fn is_on_screen(&self) -> bool {
        // SAFETY: no arguments but the actor.
        self.actor().is_some_and(|actor| unsafe { sys::clutter_actor_is_mapped(raw(&actor)) } != 0)
    }

    /// The shell is scaling, sliding or fading it, so it is not where its frame says.
    pub fn is_animating(&self) -> bool {
        let Some(actor) = self.actor() else { return false };
        [c"scale-x", c"scale-y", c"translation-x", c"translation-y", c"opacity", c"x", c"y"].iter().any(
            |name| {
                // SAFETY: the result is only compared with NULL.
                !unsafe { sys::clutter_actor_get_transition(raw(&actor), name.as_ptr()) }.is_null()
            },
        )
    }

    pub fn surfaces(&self) -> Vec<Rect> {
        let Some(window) = self.actor() else { return Vec::new() };
        let (buffer, mut surfaces, mut pending) = (self.buffer(), Vec::new(), vec![window.clone()]);
        while let Some(actor) = pending.pop().filter(|_| surfaces.len() < MOST_SURFACES) {
            pending.extend(children_of(&actor));
            if actor.type_().name() == "MetaSurfaceActorWayland" && actor.property("visible") {
                let [(left, top), (right, bottom)] =
                    corners_within(&window, &actor).map(|it| (it.x.round() as i32, it.y.round() as i32));
                let (x, y) = (buffer.x.saturating_add(left), buffer.y.saturating_add(top));
                surfaces.push(Rect::new(x, y, right.saturating_sub(left), bottom.saturating_sub(top)));
            }
        }
        surfaces
    }

    /// Wakes when the client commits new pixels.
    pub fn damage(&self) -> Wakeups {
        self.actor().into_iter().fold(Wakeups::default(), |wakeups, actor| wakeups.on(&actor, &["damaged"]))
    }
}
