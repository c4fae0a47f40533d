//! Windows.
//!
//! A `Window` keeps its GObject alive, but mutter "unmanages" a window when it closes, and then frees its surface
//! and its links to the monitor and workspace. After that a `Window` still gives its last id, title and frame. It
//! has no process, monitor or workspace, and requests to change it do nothing.

use agent_bridge_protocol::{self as protocol, Rect, limits};
use glib::Object;
use glib::object::ObjectExt;

use super::{Mutter, Wakeups, borrowed, raw, string, sys};

#[derive(Clone, PartialEq)]
pub struct Window(pub(super) Object);

/// The name of each `MetaWindowType`. From `FIRST_POPUP_KIND` on, a window belongs to another window.
const KINDS: [&str; 16] = [
    "normal",
    "desktop",
    "dock",
    "dialog",
    "modal_dialog",
    "toolbar",
    "menu",
    "utility",
    "splashscreen",
    "dropdown_menu",
    "popup_menu",
    "tooltip",
    "notification",
    "combo",
    "dnd",
    "override_other",
];
const FIRST_POPUP_KIND: u32 = sys::META_WINDOW_DROPDOWN_MENU;

/// Clients choose their windows' parents, so a chain of parents is followed only this far.
const MOST_ANCESTORS: usize = 32;

impl Mutter {
    pub fn managed_windows(&self) -> Vec<Window> {
        // SAFETY: we hold a reference to the display.
        unsafe { windows_of(raw(&self.display)) }
    }

    /// Windows that belong on the screen but are not yet there. A first drawing can take seconds.
    pub fn emerging_windows(&self) -> Vec<Window> {
        let here = [-1, self.workspaces().0 as i32];
        let is_due = |window: &Window| !window.is_minimized() && here.contains(&window.workspace());
        self.managed_windows()
            .into_iter()
            .filter(|window| is_due(window) && !(window.has_appeared() && window.is_on_screen()))
            .collect()
    }

    /// All windows that have appeared, bottom first.
    pub fn windows(&self) -> Vec<Window> {
        let mut windows = self.managed_windows();
        windows.retain(Window::has_appeared);
        // Mutter's own sort misplaces override-redirect windows; the order of the actors does not.
        let actors = self.window_actors();
        windows.sort_by_cached_key(|window| {
            let actor = window.actor();
            (actors.iter().position(|candidate| Some(candidate) == actor.as_ref()), window.id())
        });
        windows
    }

    fn window_actors(&self) -> Vec<Object> {
        // SAFETY: the list and its elements are lent.
        unsafe {
            #[cfg(since_gnome_48)]
            let list =
                sys::meta_compositor_get_window_actors(sys::meta_display_get_compositor(raw(&self.display)));
            #[cfg(not(since_gnome_48))]
            let list = sys::meta_get_window_actors(raw(&self.display));
            objects_in(list)
        }
    }

    pub fn window(&self, id: u32) -> Option<Window> {
        self.managed_windows().into_iter().find(|window| window.id() == id && window.has_appeared())
    }

    /// The focused window; for a menu, the window that it belongs to.
    pub fn focused_window(&self) -> Option<Window> {
        // SAFETY: a getter that lends its result.
        let focused = unsafe { borrowed(sys::meta_display_get_focus_window(raw(&self.display))) };
        focused.map(|window| Window(window).toplevel())
    }

    /// Asks the app to close the window, as its close button does.
    pub fn close(&self, window: &Window) {
        let time = self.server_time();
        let Some(window) = window.if_managed() else { return };
        // SAFETY: the window is managed.
        unsafe { sys::meta_window_delete(window, time) }
    }

    /// Does nothing if there is no such monitor.
    pub fn move_to_monitor(&self, window: &Window, index: u32) {
        if (index as usize) < self.monitors().len() && window.monitor() >= 0 {
            // SAFETY: a window that has a monitor is managed. Both monitors exist, which mutter takes for granted.
            unsafe { sys::meta_window_move_to_monitor(raw(&window.0), index as i32) }
        }
    }

    pub fn activate(&self, window: &Window) {
        // Time 0 would not switch workspace, and a stale time would only demand attention.
        let time = self.server_time();
        let Some(window) = window.if_managed() else { return };
        // SAFETY: the window is managed.
        unsafe { sys::meta_window_activate(window, time) }
    }
}

/// # Safety
/// `list` is a list of live GObjects.
unsafe fn objects_in(mut list: *mut sys::GList) -> Vec<Object> {
    let mut objects = Vec::new();
    // SAFETY: the caller's promise.
    unsafe {
        while let Some(link) = list.as_ref() {
            objects.extend(borrowed(link.data));
            list = link.next;
        }
    }
    objects
}

/// # Safety
/// `display` must be alive.
unsafe fn windows_of(display: *mut sys::MetaDisplay) -> Vec<Window> {
    // SAFETY: the list is ours to free; its elements are lent.
    unsafe {
        let list = sys::meta_display_list_all_windows(display);
        let windows = objects_in(list);
        glib::ffi::g_list_free(list.cast());
        windows.into_iter().map(Window).collect()
    }
}

impl Window {
    /// The window's pointer, unless mutter has unmanaged it. Use it at once: any signal handler may close it.
    pub(super) fn if_managed(&self) -> Option<*mut sys::MetaWindow> {
        let window = raw(&self.0);
        // SAFETY: the display outlives its windows' handles, and the list is ours to free.
        unsafe {
            let all = sys::meta_display_list_all_windows(sys::meta_window_get_display(window)).cast();
            let is_listed = !glib::ffi::g_list_find(all, window.cast()).is_null();
            glib::ffi::g_list_free(all);
            is_listed.then_some(window)
        }
    }

    /// Calls a function of mutter's that needs a managed window. None if the window is no longer managed.
    pub(super) fn call<T>(&self, function: unsafe extern "C" fn(*mut sys::MetaWindow) -> T) -> Option<T> {
        // SAFETY: the window is managed.
        self.if_managed().map(|window| unsafe { function(window) })
    }

    /// Calls a getter that only reads a field of the GObject. Anything else must go through `call`.
    fn field<T>(&self, getter: unsafe extern "C" fn(*mut sys::MetaWindow) -> T) -> T {
        // SAFETY: the object's own fields stay valid for as long as we hold a reference to it.
        unsafe { getter(raw(&self.0)) }
    }

    pub fn id(&self) -> u32 {
        self.field(sys::meta_window_get_stable_sequence)
    }

    /// The name on the session bus that a GTK app has given for itself.
    pub fn bus_name(&self) -> Option<String> {
        self.text_property("gtk-unique-bus-name")
    }

    /// The process at the other end of its connection, or 0 if that is unknown. It is the shell's own for a
    /// connection that the shell has made for an app, as it does for Files.
    pub fn pid(&self) -> u32 {
        self.call(sys::meta_window_get_pid).and_then(|pid| pid.try_into().ok()).unwrap_or(0)
    }

    pub fn title(&self) -> String {
        // SAFETY: a lent string, or NULL.
        unsafe { string(self.field(sys::meta_window_get_title)) }
    }

    pub fn wm_class(&self) -> String {
        // SAFETY: a lent string, or NULL.
        cut(unsafe { string(self.field(sys::meta_window_get_wm_class)) })
    }

    pub fn frame(&self) -> Rect {
        let mut rect = Rect::default().into();
        // SAFETY: `rect` is writable.
        unsafe { sys::meta_window_get_frame_rect(raw(&self.0), &mut rect) };
        rect.into()
    }

    pub fn buffer(&self) -> Rect {
        let mut rect = Rect::default().into();
        // SAFETY: `rect` is writable.
        unsafe { sys::meta_window_get_buffer_rect(raw(&self.0), &mut rect) };
        rect.into()
    }

    pub fn parent(&self) -> Option<Self> {
        // SAFETY: a lent window, or NULL.
        let named = unsafe { borrowed(self.field(sys::meta_window_get_transient_for)) }.map(Self);
        named.or_else(|| self.likely_parent())
    }

    /// An X11 menu need not name its window, and Tk's do not. It is taken to belong to the window of its process that
    /// was used last.
    fn likely_parent(&self) -> Option<Self> {
        let window = self.if_managed().filter(|_| self.is_x11() && self.is_popup() && self.pid() != 0)?;
        // SAFETY: the window is managed, so its display is alive.
        let all = unsafe { windows_of(sys::meta_window_get_display(window)) };
        let own = all.into_iter().filter(|other| other.pid() == self.pid() && !other.is_popup());
        own.max_by_key(|other| other.0.property::<u32>("user-time"))
    }

    pub fn is_popup(&self) -> bool {
        self.field(sys::meta_window_get_window_type) >= FIRST_POPUP_KIND
            || self.field(sys::meta_window_is_override_redirect) != 0
    }

    /// A popup that says it is a menu or a drop-down list. On Wayland, every popup says so.
    pub fn is_menu(&self) -> bool {
        [sys::META_WINDOW_DROPDOWN_MENU, sys::META_WINDOW_POPUP_MENU, sys::META_WINDOW_COMBO]
            .contains(&self.field(sys::meta_window_get_window_type))
    }

    /// Itself, or for a popup the window that it belongs to.
    pub fn toplevel(&self) -> Self {
        let owner = |window: &Self| window.parent().filter(|_| window.is_popup());
        std::iter::successors(Some(self.clone()), owner).take(MOST_ANCESTORS).last().unwrap_or(self.clone())
    }

    /// Itself, its parent, and so on.
    pub fn lineage(&self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.clone()), Self::parent).take(MOST_ANCESTORS)
    }

    /// The last of its lineage.
    pub fn root(&self) -> Self {
        self.lineage().last().unwrap_or(self.clone())
    }

    pub fn is_open(&self) -> bool {
        self.if_managed().is_some()
    }

    pub fn is_modal(&self) -> bool {
        self.field(sys::meta_window_get_window_type) == sys::META_WINDOW_MODAL_DIALOG
    }

    pub fn is_x11(&self) -> bool {
        self.field(sys::meta_window_get_client_type) == sys::META_WINDOW_CLIENT_TYPE_X11
    }

    /// The X11 window's id, which no getter gives in every release.
    pub fn xid(&self) -> Option<u32> {
        // SAFETY: a lent string.
        let description = unsafe { string(self.field(sys::meta_window_get_description)) };
        u32::from_str_radix(description.strip_prefix("0x")?.split(' ').next()?, 16).ok()
    }

    /// False once it has missed one of mutter's own pings, which opens the Force Quit dialog.
    pub fn is_alive(&self) -> bool {
        self.0.property("is-alive")
    }

    pub fn is_minimized(&self) -> bool {
        self.0.property("minimized")
    }

    pub fn is_fullscreen(&self) -> bool {
        self.0.property("fullscreen")
    }

    /// Horizontally and vertically. A tiled window is maximized only vertically.
    pub fn maximized(&self) -> (bool, bool) {
        (self.0.property("maximized-horizontally"), self.0.property("maximized-vertically"))
    }

    /// -1 if it is on all workspaces, or on none.
    pub fn workspace(&self) -> i32 {
        let workspace = self.call(sys::meta_window_get_workspace).unwrap_or_default();
        if workspace.is_null() || self.field(sys::meta_window_is_on_all_workspaces) != 0 {
            return -1;
        }
        // SAFETY: a managed window's workspace is live.
        unsafe { sys::meta_workspace_index(workspace) }
    }

    /// -1 if it is on no monitor.
    pub fn monitor(&self) -> i32 {
        self.call(sys::meta_window_get_monitor).unwrap_or(-1)
    }

    pub(super) fn actor(&self) -> Option<Object> {
        // SAFETY: a lent actor, or NULL.
        unsafe { borrowed(self.field(sys::meta_window_get_compositor_private)) }
    }

    /// None also in releases that lack the property.
    fn text_property(&self, name: &str) -> Option<String> {
        self.0.find_property(name).and_then(|_| self.0.property::<Option<String>>(name)).map(cut)
    }

    /// All that mutter knows about the window by itself.
    pub fn describe(&self) -> protocol::Window {
        let kind = KINDS.get(self.field(sys::meta_window_get_window_type) as usize);
        protocol::Window {
            id: self.id(),
            title: cut(self.title()),
            wm_class: self.wm_class(),
            pid: self.pid(),
            kind: kind.unwrap_or(&"other").to_string(),
            popup: self.is_popup(),
            x11: self.is_x11(),
            parent: self.parent().map(|parent| parent.id()),
            minimized: self.is_minimized(),
            maximized: self.maximized() == (true, true),
            fullscreen: self.is_fullscreen(),
            workspace: self.workspace(),
            monitor: self.monitor(),
            frame: self.frame(),
            buffer: self.buffer(),
            surfaces: self.surfaces(),
            accessible_bus: self.text_property("a11y-dbus-name"),
            accessible_path: self.text_property("a11y-object-path"),
            ..Default::default()
        }
    }

    /// Leaves the maximized, tiled and fullscreen states.
    pub fn float(&self) {
        self.set_fullscreen(false);
        if self.maximized() != (false, false) {
            #[cfg(since_gnome_49)]
            self.call(sys::meta_window_unmaximize);
            #[cfg(not(since_gnome_49))]
            if let Some(window) = self.if_managed() {
                // SAFETY: the window is managed.
                unsafe { sys::meta_window_unmaximize(window, sys::META_MAXIMIZE_BOTH) }
            }
        }
    }

    pub fn can_maximize(&self) -> bool {
        self.field(sys::meta_window_can_maximize) != 0
    }

    pub fn maximize(&self) {
        #[cfg(since_gnome_49)]
        self.call(sys::meta_window_maximize);
        #[cfg(not(since_gnome_49))]
        if let Some(window) = self.if_managed() {
            // SAFETY: the window is managed.
            unsafe { sys::meta_window_maximize(window, sys::META_MAXIMIZE_BOTH) }
        }
    }

    /// It has neither a frame from mutter nor a shadow of its own.
    pub fn is_bare(&self) -> bool {
        !self.0.property::<bool>("decorated") && self.frame() == self.buffer()
    }

    pub fn is_resizable(&self) -> bool {
        self.0.property("resizeable")
    }

    pub fn set_fullscreen(&self, fullscreen: bool) {
        self.call(if fullscreen {
            sys::meta_window_make_fullscreen
        } else {
            sys::meta_window_unmake_fullscreen
        });
    }

    pub fn set_minimized(&self, minimized: bool) {
        self.call(if minimized { sys::meta_window_minimize } else { sys::meta_window_unminimize });
    }

    /// A new size takes effect, with the new position, only once the client has redrawn.
    pub fn set_frame(&self, Rect { x, y, width, height }: Rect) {
        let Some(window) = self.if_managed() else { return };
        // SAFETY: the window is managed.
        unsafe { sys::meta_window_move_resize_frame(window, 1, x, y, width, height) }
    }

    pub fn set_position(&self, x: i32, y: i32) {
        let Some(window) = self.if_managed() else { return };
        // SAFETY: the window is managed.
        unsafe { sys::meta_window_move_frame(window, 1, x, y) }
    }

    pub fn raise(&self) {
        if self.field(sys::meta_window_is_override_redirect) == 0 {
            self.call(sys::meta_window_raise);
        }
    }

    /// Puts it below all other windows, or just above its parent if it has one.
    pub fn lower(&self) {
        if self.field(sys::meta_window_is_override_redirect) == 0 {
            self.call(sys::meta_window_lower);
        }
    }

    pub fn stop_demanding_attention(&self) {
        self.call(sys::meta_window_unset_demands_attention);
    }

    /// Has mutter tell a Wayland app the window's state again.
    pub fn restate(&self) {
        if !self.is_x11() && !self.is_popup() && self.is_mapped() && self.is_open() {
            self.0.notify("appears-focused");
        }
    }

    pub(super) fn wake_on_changes(&self, wakeups: Wakeups) -> Wakeups {
        wakeups.on(&self.0, &["notify", "size-changed", "position-changed", "workspace-changed", "unmanaged"])
    }
}

fn cut(text: String) -> String {
    text.chars().take(limits::TITLE_CHARS).collect()
}
