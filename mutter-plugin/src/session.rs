//! What exists between the extension's `enable()` and `disable()`.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use agent_bridge_protocol::{Layout, capability};
use gio::prelude::SettingsExt;

use crate::bridge::Bridge;
use crate::input::{Devices, KeymapCache};
use crate::mutter::{Connection, Mutter, Recipient, Window};
use crate::stub::Stub;

pub struct Session {
    pub mutter: Mutter,
    pub stub: Stub,
    pub devices: Devices,
    pub keymaps: KeymapCache,
    /// The newest window whose first drawing has been waited for. Some never draw.
    pub last_awaited_window: Cell<u32>,
    settings: gio::Settings,
    frame: Rc<Cell<u64>>,
    _frame_counter: Connection,
    _force_quit_guard: Connection,
}

impl Session {
    pub fn new(mutter: Mutter, stub: Stub, settings: gio::Settings) -> Self {
        let watched = mutter.clone();
        // A held Return would repeat into the dialog, and kill the app.
        let _force_quit_guard = mutter.on_key_focus(move || {
            if let Recipient::ForceQuitDialog(_) = watched.key_recipient() {
                Bridge::get().release(|_| true);
            }
        });
        let frame = Rc::new(Cell::new(0));
        let counted = frame.clone();
        let devices = Devices::new(&mutter);
        Self {
            _frame_counter: mutter.on_frame(move || counted.set(counted.get() + 1)),
            frame,
            devices,
            keymaps: KeymapCache::default(),
            last_awaited_window: Cell::new(0),
            mutter,
            stub,
            settings,
            _force_quit_guard,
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

    pub fn is_animating(&self) -> bool {
        self.stub.shell().is_ok_and(|shell| shell.animating)
            || self.mutter.windows().iter().any(Window::is_animating)
    }

    pub fn capabilities(&self) -> Vec<String> {
        use capability::*;
        [CAPTURE, WINDOW_CAPTURE, POINTER, KEYBOARD, UNICODE_TEXT, WINDOWS, CLIPBOARD, APPS, RECORDING]
            .map(str::to_owned)
            .into()
    }

    /// How long a key or button stays down with no further action.
    pub fn hold_limit(&self) -> Duration {
        Duration::from_secs(self.settings.uint("hold-limit-seconds").into())
    }
}
