//! Grabs, under which input goes to the shell or to an app's menu instead of where it is aimed.

use glib::Object;
use glib::object::ObjectExt;

use super::{Mutter, SignalHandler, Window, borrowed, raw, sys};

/// Mutter takes such grabs for clients' menus and drags.
pub(super) fn is_client_grab(actor: &Object) -> bool {
    actor.type_().name() == "ClutterInputOnlyActor"
}

impl Mutter {
    fn grab(&self) -> Option<Object> {
        // SAFETY: a lent actor, or NULL.
        unsafe { borrowed(sys::clutter_stage_get_grab_actor(raw(&self.stage))) }
    }

    pub fn shell_has_grab(&self) -> bool {
        self.grab().is_some_and(|actor| !is_client_grab(&actor))
    }

    /// A Wayland app has a menu or popover open, or something is being dragged.
    pub fn client_has_grab(&self) -> bool {
        self.grab().is_some_and(|actor| is_client_grab(&actor))
    }

    /// The Wayland window whose open menu or popover takes all keys.
    pub fn menu_owner(&self) -> Option<u32> {
        self.menu_owner.get().filter(|_| self.client_has_grab())
    }

    /// Keeps `menu_owner` true for as long as the result lives.
    ///
    /// Mutter does not say whose a grab is, and tooltips are popups too. But it takes a menu's grab straight
    /// after making that menu's window, which is then the newest one and has no size yet.
    pub fn follow_menus(&self) -> SignalHandler {
        let mutter = self.clone();
        SignalHandler::new(&self.stage, "notify::is-grabbed", move || {
            let newest = mutter.managed_windows().into_iter().max_by_key(Window::id);
            let menu =
                newest.filter(|window| window.is_popup() && !window.is_x11() && !window.is_on_screen());
            mutter.menu_owner.set(menu.map(|menu| menu.toplevel().id()));
        })
    }

    /// From now on no app and no part of the shell gets input, not even the event that mutter is handling.
    /// Only on Wayland.
    pub fn block_input(&self) -> Option<InputBlock> {
        // SAFETY: `borrowed` sinks the new actor's floating reference, and the grab is ours.
        unsafe {
            let actor = borrowed(sys::clutter_actor_new())?;
            sys::clutter_actor_set_reactive(raw(&actor), 1);
            sys::clutter_actor_add_child(raw(&self.stage), raw(&actor));
            Some(InputBlock { grab: sys::clutter_stage_grab(raw(&self.stage), raw(&actor)), actor })
        }
    }
}

/// A grab on an empty actor, which ends when this is dropped.
pub struct InputBlock {
    actor: Object,
    grab: *mut sys::ClutterGrab,
}

impl Drop for InputBlock {
    fn drop(&mut self) {
        // SAFETY: we own the grab and the actor, and let go of each once.
        unsafe {
            sys::clutter_grab_dismiss(self.grab);
            #[cfg(since_gnome_46)]
            glib::gobject_ffi::g_object_unref(self.grab.cast());
            #[cfg(not(since_gnome_46))]
            sys::clutter_grab_unref(self.grab);
            sys::clutter_actor_destroy(raw(&self.actor));
        }
    }
}
