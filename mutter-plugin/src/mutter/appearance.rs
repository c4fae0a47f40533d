//! When a new window counts as being there.

use glib::object::ObjectExt;

use super::{API, Mutter, SignalHandler, Wakeups, Window};
use crate::runtime::main_loop;

/// Windows have the `mapped` property from GNOME 47 on.
const FIRST_API_WITH_MAPPED: u32 = 15;

const STAGE_KEY: &str = "agent-bridge-appearance";

#[derive(Clone, Copy)]
enum Stage {
    /// Its app has mapped it, and mutter has yet to decide whether it can be shown.
    Undecided,
    AwaitingMap,
    /// This is final, although mutter unmaps an X11 window again while it makes a new title bar for it.
    Appeared,
}

impl Mutter {
    /// The app that starts Xwayland can map its window before mutter manages X11 windows. Mutter calls that window
    /// mapped until the next frame, and then unmaps it to wait for its title bar.
    pub fn follow_early_windows(&self) -> SignalHandler {
        let mutter = self.clone();
        self.on_window_created(move || {
            let newest = mutter.managed_windows().into_iter().max_by_key(Window::id);
            let Some(window) = newest.filter(Window::is_mapped_early) else { return };
            window.set_stage(Stage::Undecided);
            let frames = Wakeups::default().on(&mutter.stage, &["after-update"]);
            main_loop::spawn(async move {
                frames.next().await;
                window.set_stage(Stage::AwaitingMap);
            });
        })
    }
}

impl Window {
    /// A window can have a size before mutter can show it: a Wayland window until its app has drawn something, and an
    /// X11 window until mutter's helper has made its title bar. Until then it has no place, and takes no focus or input.
    pub(super) fn has_appeared(&self) -> bool {
        match self.stage() {
            Stage::AwaitingMap if self.can_show() => {
                self.set_stage(Stage::Appeared);
                true
            }
            Stage::Undecided | Stage::AwaitingMap => false,
            Stage::Appeared => true,
        }
    }

    fn can_show(&self) -> bool {
        // An X11 window that loses its title bar is unmapped for a moment, but stays on the screen.
        let is_mapped = || self.is_mapped() || (self.is_x11() && self.is_on_screen());
        self.frame().width > 0 && (API < FIRST_API_WITH_MAPPED || is_mapped())
    }

    fn is_mapped_early(&self) -> bool {
        API >= FIRST_API_WITH_MAPPED && self.is_x11() && !self.is_popup() && self.is_mapped()
    }

    fn stage(&self) -> Stage {
        // SAFETY: only `set_stage` stores under this key, and the value is copied at once.
        unsafe { self.0.data::<Stage>(STAGE_KEY).map_or(Stage::AwaitingMap, |stage| *stage.as_ref()) }
    }

    fn set_stage(&self, stage: Stage) {
        // SAFETY: this key always holds a `Stage`.
        unsafe { self.0.set_data(STAGE_KEY, stage) }
    }
}
