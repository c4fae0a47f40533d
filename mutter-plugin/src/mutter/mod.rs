//! Safe wrappers around libmutter, and every difference between its versions.
//!
//! Each handle holds a reference to its object and is `!Send`, so it is alive and on the main thread
//! whenever a method runs. The `SAFETY` comments below take that as read.

mod actor;
mod aids;
mod appearance;
mod grab;
#[cfg(feature = "test-hooks")]
pub mod heap;
mod hidden_actors;
mod input_method;
mod input_observer;
mod new_windows;
mod pixel_buffer;
mod pixels;
mod seat;
mod selection;
mod signals;
mod sys;
mod timestamps;
mod titles;
mod wayland;
mod window;
mod workspace;

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::rc::Rc;

use agent_bridge_protocol::{Allowance, Monitor, Point, Rect};
use glib::Object;
use glib::object::ObjectType;
use glib::translate::{from_glib_full, from_glib_none};

pub use actor::{InvisibleClone, Recipient};
pub use aids::InputAids;
pub use grab::InputBlock;
pub use hidden_actors::{Denied, HiddenActors};
pub use input_method::KeyFilterHook;
pub use input_observer::{EventKind, InputEvent, InputObserver, current_event};
pub use new_windows::{AttentionMute, FocusGuard};
pub use pixel_buffer::PixelBuffer;
pub use pixels::Compositing;
pub use seat::{Control, VirtualInput};
pub use selection::{Contents, Served, Source};
pub use signals::{EmissionHook, SignalHandler, Wakeups};
pub use timestamps::Timestamps;
pub use titles::Titles;
pub use wayland::{Argument, Client, Message, Resource, Spot, Tap};
pub use window::Window;

use crate::runtime::main_loop;

pub const API: u32 = match u32::from_str_radix(env!("MUTTER_API"), 10) {
    Ok(api) => api,
    Err(_) => panic!("build.rs sets a number"),
};

/// A display that is switched off draws no frames.
const FRAME_LIMIT: Allowance = Allowance::from_millis(500);

#[derive(Clone)]
pub struct Mutter {
    display: Object,
    backend: Object,
    stage: Object,
    cursor_tracker: Object,
    /// The window whose menu began the present grab, as `follow_menus` saw it.
    menu_owner: Rc<Cell<Option<u32>>>,
}

impl Mutter {
    /// None unless `display` is a `MetaDisplay`.
    pub fn new(display: Object) -> Option<Self> {
        // SAFETY: the type is checked first; these getters lend their results.
        unsafe {
            if sys::shim_is_display(raw(&display)) == 0 {
                return None;
            }
            let backend = sys::meta_context_get_backend(sys::meta_display_get_context(raw(&display)));
            #[cfg(since_gnome_48)]
            let cursor_tracker = sys::meta_backend_get_cursor_tracker(backend);
            #[cfg(not(since_gnome_48))]
            let cursor_tracker = sys::meta_cursor_tracker_get_for_display(raw(&display));
            Some(Self {
                stage: borrowed(sys::meta_backend_get_stage(backend))?,
                backend: borrowed(backend)?,
                cursor_tracker: borrowed(cursor_tracker)?,
                menu_owner: Rc::default(),
                display,
            })
        }
    }

    fn clutter_backend(&self) -> *mut sys::ClutterBackend {
        // SAFETY: getters of objects that last as long as the stage.
        unsafe {
            #[cfg(since_gnome_47)]
            return sys::clutter_context_get_backend(sys::clutter_actor_get_context(raw(&self.stage)));
            #[cfg(not(since_gnome_47))]
            return sys::clutter_get_default_backend();
        }
    }

    pub fn monitors(&self) -> Vec<Monitor> {
        let display = raw(&self.display);
        // SAFETY: each index is below the count, and `rect` is writable.
        unsafe {
            let primary = sys::meta_display_get_primary_monitor(display);
            let monitor = |index| {
                let mut rect = Rect::default().into();
                sys::meta_display_get_monitor_geometry(display, index, &mut rect);
                let scale = sys::meta_display_get_monitor_scale(display, index).into();
                Monitor { index: index as u32, rect: rect.into(), scale, primary: index == primary }
            };
            (0..sys::meta_display_get_n_monitors(display)).map(monitor).collect()
        }
    }

    fn pointer_state(&self) -> (Point, u32) {
        let (mut point, mut modifiers) = (sys::graphene_point_t { x: 0.0, y: 0.0 }, 0);
        // SAFETY: both outputs are writable.
        unsafe {
            sys::meta_cursor_tracker_get_pointer(raw(&self.cursor_tracker), &mut point, &mut modifiers)
        };
        (Point::new(point.x, point.y), modifiers)
    }

    pub fn pointer(&self) -> Point {
        self.pointer_state().0
    }

    /// XKB's eight real modifiers that are in effect, from any keyboard.
    pub fn modifiers(&self) -> u32 {
        self.pointer_state().1 & 0xff
    }

    /// Whether a pointer button, or a modifier other than a lock, is down.
    pub fn is_anything_held(&self) -> bool {
        const BUTTONS: u32 = 0x1f00;
        let locks = sys::CLUTTER_LOCK_MASK | sys::CLUTTER_MOD2_MASK;
        self.pointer_state().1 & (0xff | BUTTONS) & !locks != 0
    }

    /// The time to stamp a request with. On X11 this is a round trip, after which the X server has
    /// handled all that came before.
    pub fn server_time(&self) -> u32 {
        // SAFETY: no arguments but the display.
        unsafe { sys::meta_display_get_current_time_roundtrip(raw(&self.display)) }
    }

    /// Waits for the next update of the stage, in which the shell handles its queued input and
    /// clients get their frame callbacks.
    pub async fn next_frame(&self) {
        let wakeups = Wakeups::default().on(&self.stage, &["after-update"]);
        // SAFETY: no arguments but the stage.
        unsafe { sys::clutter_stage_schedule_update(raw(&self.stage)) };
        main_loop::within(FRAME_LIMIT.get(), wakeups.next()).await;
    }

    pub fn on_frame(&self, handler: impl Fn() + 'static) -> SignalHandler {
        SignalHandler::new(&self.stage, "after-update", handler)
    }

    pub fn before_frame(&self, handler: impl Fn() + 'static) -> SignalHandler {
        SignalHandler::new(&self.stage, "before-update", handler)
    }

    pub fn redraw(&self) {
        // SAFETY: no arguments but the stage.
        unsafe { sys::clutter_actor_queue_redraw(raw(&self.stage)) }
    }

    /// Wakes whenever something may have changed about a window or the screen.
    pub fn changes(&self) -> Wakeups {
        let display_signals = ["window-created", "restacked", "notify::focus-window"];
        let wakeups =
            Wakeups::default().on(&self.stage, &["after-update"]).on(&self.display, &display_signals);
        self.windows().iter().fold(wakeups, |wakeups, window| window.wake_on_changes(wakeups))
    }
}

pub fn is_wayland() -> bool {
    #[cfg(since_gnome_50)]
    return true;
    #[cfg(not(since_gnome_50))]
    // SAFETY: reads a global.
    return unsafe { sys::meta_is_wayland_compositor() != 0 };
}

/// Whether input can go straight to an app. That leans on details of mutter, so it is offered only on the releases
/// where the scenarios have been run with it.
pub fn has_background_route() -> bool {
    const RUN_ON_APIS: [u32; 4] = [16, 17, 18, 51];
    is_wayland() && RUN_ON_APIS.contains(&API) && wayland::can_find_surfaces()
}

fn raw<T>(object: &Object) -> *mut T {
    object.as_ptr().cast()
}

/// # Safety
/// `pointer` is NULL or a live GObject.
unsafe fn borrowed<T>(pointer: *mut T) -> Option<Object> {
    // SAFETY: the caller's promise.
    unsafe { from_glib_none(pointer.cast::<glib::gobject_ffi::GObject>()) }
}

/// # Safety
/// `pointer` is NULL or a GObject whose reference passes to us.
unsafe fn owned<T>(pointer: *mut T) -> Option<Object> {
    // SAFETY: the caller's promise.
    unsafe { from_glib_full(pointer.cast::<glib::gobject_ffi::GObject>()) }
}

/// # Safety
/// `pointer` is NULL or a C string.
unsafe fn string(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

/// Runs a call that reports failure through a `GError`.
fn checked<T>(call: impl FnOnce(*mut *mut sys::GError) -> T) -> Result<T, glib::Error> {
    let mut error = null_mut();
    let value = call(&mut error);
    if error.is_null() {
        return Ok(value);
    }
    // SAFETY: an error that was set is ours to free.
    Err(unsafe { from_glib_full(error.cast::<glib::ffi::GError>()) })
}

impl From<sys::MtkRectangle> for Rect {
    fn from(rect: sys::MtkRectangle) -> Self {
        Self::new(rect.x, rect.y, rect.width, rect.height)
    }
}

impl From<Rect> for sys::MtkRectangle {
    fn from(Rect { x, y, width, height }: Rect) -> Self {
        Self { x, y, width, height }
    }
}
