//! What exists between the extension's `enable()` and `disable()`.

use std::cell::Cell;
use std::rc::Rc;

use agent_bridge_protocol::{Layout, Rect, capability};

use crate::bridge::Bridge;
use crate::human::{Lookout, TypedIn};
use crate::input::{Devices, KeymapCache};
use crate::main_loop;
use crate::mutter::{self, Connection, InputAids, Mutter, Recipient, Window};
use crate::policy::guard;
use crate::settings::Settings;
use crate::stub::Stub;

pub struct Session {
    pub mutter: Mutter,
    pub stub: Stub,
    pub devices: Devices,
    pub keymaps: KeymapCache,
    /// The newest window whose first drawing has been waited for. Some never draw.
    pub last_awaited_window: Cell<u32>,
    pub settings: Settings,
    pub lookout: Lookout,
    pub typed_in: TypedIn,
    pub aids: InputAids,
    /// The X11 window that was last taken to have grabbed the keyboard.
    pub x11_grab_holder: Cell<Option<u32>>,
    frame: Rc<Cell<u64>>,
    /// In microseconds since boot. Frames come more slowly, so no two sessions give the same stamp.
    began: u64,
    _connections: Vec<Connection>,
}

impl Session {
    pub fn new(mutter: Mutter, stub: Stub, settings: Settings) -> Self {
        let frame = Rc::new(Cell::new(0));
        let counted = frame.clone();
        let devices = Devices::new(&mutter);
        let mut _connections = vec![
            mutter.on_frame(move || counted.set(counted.get() + 1)),
            // A window gets its class only after it is made, but before it is drawn.
            mutter.before_frame(|| Bridge::get().police_recording()),
            mutter.follow_menus(),
            settings.on_change(|| Bridge::get().enforce_policy()),
        ];
        _connections.extend(mutter.on_key_focus(|| main_loop::spawn(async { guard_key_focus() })));
        Self {
            frame,
            began: glib::monotonic_time().unsigned_abs(),
            devices,
            keymaps: KeymapCache::default(),
            last_awaited_window: Cell::new(0),
            typed_in: TypedIn::new(&mutter),
            aids: InputAids::new(&mutter),
            x11_grab_holder: Cell::default(),
            mutter,
            stub,
            settings,
            lookout: Lookout::default(),
            _connections,
        }
    }

    pub fn layout(&self) -> Layout {
        let (active_workspace, workspaces) = self.mutter.workspaces();
        Layout {
            monitors: self.mutter.monitors(),
            pointer: self.mutter.pointer(),
            workspaces,
            active_workspace,
            shell_in_front: self.mutter.shell_has_grab(),
            animating: self.is_animating(),
            opening: self.mutter.emerging_windows().iter().map(Window::id).collect(),
            frame: self.frame.get(),
        }
    }

    /// While it stays the same, so do the pixels of `region`. None where they could change with no frame: on
    /// X11, between monitors, and under a denied window.
    pub fn stamp(&self, region: Rect) -> Option<u64> {
        let area = |rect: Rect| i64::from(rect.width) * i64::from(rect.height);
        let shown: i64 = self
            .mutter
            .monitors()
            .iter()
            .filter_map(|monitor| monitor.rect.intersection(region))
            .map(area)
            .sum();
        let is_followed =
            mutter::is_wayland() && shown == area(region) && self.settings.denied_apps().is_empty();
        (is_followed && !self.mutter.has_redraw_queued()).then(|| self.began + self.frame.get())
    }

    pub fn is_animating(&self) -> bool {
        self.stub.shell().is_ok_and(|shell| shell.animating)
            || self.mutter.windows().iter().any(Window::is_animating)
    }

    pub fn capabilities(&self) -> Vec<String> {
        use capability::*;
        [
            CAPTURE,
            CAPTURE_STAMPS,
            WINDOW_CAPTURE,
            POINTER,
            KEYBOARD,
            UNICODE_TEXT,
            WINDOWS,
            CLIPBOARD,
            APPS,
            RECORDING,
            OPERATOR,
        ]
        .map(str::to_owned)
        .into()
    }
}

/// A held key would repeat into whatever gets the focus: a Return into the Force Quit dialog kills the app.
fn guard_key_focus() {
    let bridge = Bridge::get();
    let Some(session) = bridge.session().filter(|session| session.devices.held_count() > 0) else { return };
    let recipient = session.mutter.key_recipient();
    if matches!(recipient, Recipient::ForceQuitDialog(_))
        || guard::check_recipient(&session, recipient).is_err()
    {
        bridge.release(|_| true);
    }
}
