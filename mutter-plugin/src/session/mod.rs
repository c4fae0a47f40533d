//! The state that exists between the extension's `enable()` and `disable()`: the handles to mutter and to the
//! extension, the settings, our virtual devices, and the agents that work in the background.

mod attachment;
pub mod background;
mod desk;
mod devices;
pub mod held;
mod interference;
pub mod keymap;
mod main_thread;
mod round_trip;
mod seat;
pub mod settings;
pub mod stub;
mod typed_in;
mod user_activity;
pub mod x11;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use agent_bridge_protocol::capability;

pub use self::attachment::Attachment;
use self::background::{Agent, Background};
pub use self::desk::{Desk, Terms, shows_our_preferences};
use self::devices::Devices;
use self::interference::InterferenceDetector;
use self::keymap::KeymapCache;
pub use self::round_trip::{await_empty_queue, await_handling, round_trip};
pub use self::seat::Seat;
use self::settings::Settings;
use self::stub::Stub;
use self::typed_in::TypedIn;
use self::user_activity::UserActivity;
use crate::mutter::{self, InputAids, InputEvent, Mutter, SignalHandler};
use crate::runtime::main_loop;

/// All that a session tells or asks its owner. The gate implements this.
pub trait SessionListener {
    /// The shell is about to draw a frame.
    fn before_frame(&self);
    fn settings_changed(&self);
    fn devices_changed(&self);
    /// Keys now go to another window, or another part of the shell.
    fn key_focus_changed(&self);
    /// The user typed or moved the pointer while an agent was acting or holding something down.
    fn user_interfered(&self, session: &Session, event: InputEvent);
    /// Whether an agent is acting on the user's seat.
    fn is_agent_acting(&self) -> bool;
    /// The user has come to a window that an agent works in from the background.
    fn user_entered(&self, agent: &Agent);
    fn agents_windows_changed(&self, agent: &Rc<Agent>);
}

pub struct Session {
    pub mutter: Mutter,
    pub stub: Stub,
    pub devices: Devices,
    pub background: Background,
    pub keymaps: KeymapCache,
    /// The newest window whose first drawing has been waited for. Some windows never draw, so we wait only once.
    pub last_awaited_window: Cell<u32>,
    /// The real process of each window whose connection the shell has made, by window id.
    pub window_processes: RefCell<HashMap<u32, u32>>,
    pub settings: Settings,
    pub interference: InterferenceDetector,
    pub typed_in: TypedIn,
    pub user_activity: UserActivity,
    pub aids: InputAids,
    /// The X11 window that was last taken to have grabbed the keyboard.
    pub x11_grab_holder: Cell<Option<u32>>,
    /// How many frames the shell has drawn in this session.
    frame: Rc<Cell<u64>>,
    /// When the session began, in microseconds since boot. A capture stamp is this plus `frame`. A frame takes
    /// longer than a microsecond, so no two sessions give the same stamp.
    began: u64,
    listener: &'static dyn SessionListener,
    handle: SessionHandle,
    is_attached: Cell<bool>,
    _signal_handlers: Vec<SignalHandler>,
}

/// Lets a callback reach its session without keeping that alive.
#[derive(Clone)]
pub struct SessionHandle(Weak<Session>);

impl SessionHandle {
    /// None once the extension has been disabled.
    pub fn get(&self) -> Option<Rc<Session>> {
        self.0.upgrade().filter(|session| session.is_attached.get())
    }
}

impl Session {
    pub fn new(
        mutter: Mutter,
        stub: Stub,
        settings: Settings,
        listener: &'static dyn SessionListener,
    ) -> Rc<Self> {
        let frame = Rc::new(Cell::new(0));
        let counted = frame.clone();
        let devices = Devices::new(&mutter);
        let mut _signal_handlers = vec![
            mutter.on_frame(move || counted.set(counted.get() + 1)),
            mutter.before_frame(|| listener.before_frame()),
            mutter.follow_menus(),
            mutter.follow_early_windows(),
            devices.input.on_new_device(|| listener.devices_changed()),
            settings.on_change(|| listener.settings_changed()),
        ];
        let report_focus = move || main_loop::spawn(async move { listener.key_focus_changed() });
        _signal_handlers.extend(mutter.on_key_focus(report_focus));
        Rc::new_cyclic(|this| Self {
            frame,
            began: glib::monotonic_time().unsigned_abs(),
            devices,
            background: Background::default(),
            user_activity: UserActivity::new(&mutter, SessionHandle(this.clone())),
            keymaps: KeymapCache::default(),
            window_processes: RefCell::default(),
            last_awaited_window: Cell::new(0),
            typed_in: TypedIn::new(&mutter, SessionHandle(this.clone())),
            aids: InputAids::new(&mutter),
            x11_grab_holder: Cell::default(),
            mutter,
            stub,
            settings,
            interference: InterferenceDetector::default(),
            listener,
            handle: SessionHandle(this.clone()),
            is_attached: Cell::new(true),
            _signal_handlers,
        })
    }

    pub fn handle(&self) -> SessionHandle {
        self.handle.clone()
    }

    pub fn capabilities(&self) -> Vec<String> {
        use capability::*;
        let always = [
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
        ];
        always
            .into_iter()
            .chain(mutter::has_background_route().then_some(BACKGROUND))
            .map(str::to_owned)
            .collect()
    }
}
