//! Our virtual keyboard and pointer. Their events go through mutter's input thread, which reports
//! nothing back; each carries a unique timestamp, by which `InputObserver` recognises it.

use std::cell::{Cell, RefCell};

use std::rc::Rc;

use agent_bridge_protocol::{Allowance, Point};
use glib::Object;

use super::signals::SignalHandler;
use super::{Mutter, Timestamps, Wakeups, borrowed, is_wayland, owned, raw, sys};

/// An XKB keycode is the evdev code plus eight.
const XKB_OFFSET: u32 = 8;
/// What mutter counts as one notch of a wheel.
const UNITS_PER_NOTCH: f64 = 10.0;
const ANNOUNCE_LIMIT: Allowance = Allowance::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// An XKB keycode.
    Key(u32),
    /// Left, middle, right, back and forward are 1 to 5.
    Button(u32),
}

pub struct VirtualInput {
    keyboard: Object,
    /// None while it is put away.
    pointer: RefCell<Option<Object>>,
    seat: Object,
    stamps: RefCell<Timestamps>,
    unannounced: Rc<Cell<u32>>,
    announcements: Wakeups,
    _counting: SignalHandler,
}

impl Mutter {
    pub(super) fn seat(&self) -> *mut sys::ClutterSeat {
        // SAFETY: a getter of an object that lasts as long as the backend.
        unsafe { sys::clutter_backend_get_default_seat(self.clutter_backend()) }
    }
}

impl Mutter {
    /// Puts the pointer there at once, as no device does.
    pub fn warp_pointer(&self, point: Point) {
        // SAFETY: the seat is lent, and mutter clamps the point.
        unsafe { sys::clutter_seat_warp_pointer(self.seat(), point.x as i32, point.y as i32) }
    }

    /// Whether this key, pressed under these modifiers, is a shortcut that mutter or the shell would take.
    pub fn is_shortcut(&self, code: u32, modifiers: u32) -> bool {
        // SAFETY: plain numbers.
        unsafe { sys::meta_display_get_keybinding_action(raw(&self.display), code, modifiers.into()) != 0 }
    }
}

impl Control {
    /// The kernel's code for it, by which Wayland names it.
    pub fn evdev_code(self) -> u32 {
        const BUTTONS: [u32; 5] = [0x110, 0x112, 0x111, 0x113, 0x114];
        match self {
            Self::Key(code) => code - XKB_OFFSET,
            Self::Button(button) => BUTTONS[button as usize - 1],
        }
    }
}

fn new_device(seat: &Object, kind: sys::ClutterInputDeviceType, unannounced: &Cell<u32>) -> Object {
    unannounced.set(unannounced.get() + u32::from(is_wayland()));
    // SAFETY: the new device is ours.
    unsafe { owned(sys::clutter_seat_create_virtual_device(raw(seat), kind)) }.expect("a new device")
}

impl VirtualInput {
    pub fn new(mutter: &Mutter) -> Self {
        // SAFETY: the seat is lent.
        let seat = unsafe { borrowed(mutter.seat()) }.expect("the default seat");
        let unannounced = Rc::new(Cell::new(0_u32));
        let keyboard = new_device(&seat, sys::CLUTTER_KEYBOARD_DEVICE, &unannounced);
        let count = unannounced.clone();
        let _counting =
            SignalHandler::new(&seat, "device-added", move || count.set(count.get().saturating_sub(1)));
        let announcements = Wakeups::default().on(&seat, &["device-added"]);
        let (pointer, stamps) = Default::default();
        let input = Self { keyboard, pointer, seat, stamps, unannounced, announcements, _counting };
        if !input.has_touchscreen() {
            input.pointer();
        }
        input
    }

    fn pointer(&self) -> Object {
        let new = || new_device(&self.seat, sys::CLUTTER_POINTER_DEVICE, &self.unannounced);
        self.pointer.borrow_mut().get_or_insert_with(new).clone()
    }

    /// Removes our pointer from the seat, until it is next used.
    pub fn put_pointer_away(&self) {
        drop(self.pointer.take());
    }

    pub fn has_touchscreen(&self) -> bool {
        // SAFETY: the list is ours to free; its devices are lent.
        unsafe {
            let devices = sys::clutter_seat_list_devices(raw(&self.seat));
            let has_one = std::iter::successors(devices.as_ref(), |link| link.next.as_ref()).any(|link| {
                sys::clutter_input_device_get_device_type(link.data.cast()) == sys::CLUTTER_TOUCHSCREEN_DEVICE
            });
            glib::ffi::g_list_free(devices.cast());
            has_one
        }
    }

    pub fn on_new_device(&self, handler: impl Fn() + 'static) -> SignalHandler {
        SignalHandler::new(&self.seat, "device-added", handler)
    }

    /// Waits until the seat has told clients about the devices. Earlier events would be lost.
    pub async fn announced(&self) {
        self.pointer();
        self.announcements.until(ANNOUNCE_LIMIT.get(), || self.unannounced.get() == 0).await;
        self.unannounced.set(0);
    }

    fn stamp(&self) -> u64 {
        let mut stamps = self.stamps.borrow_mut();
        let stamp = (glib::monotonic_time() as u64).max(stamps.last().map_or(0, |last| last + 1));
        stamps.add(stamp);
        stamp
    }

    pub fn has_stamped(&self, time_us: u64) -> bool {
        self.stamps.borrow().has(time_us)
    }

    pub fn set(&self, control: Control, pressed: bool) -> u64 {
        let (time, state) = (self.stamp(), pressed.into());
        // SAFETY: mutter checks the codes.
        unsafe {
            match control {
                Control::Key(_) => sys::clutter_virtual_input_device_notify_key(
                    raw(&self.keyboard),
                    time,
                    control.evdev_code(),
                    state,
                ),
                Control::Button(button) => {
                    // Buttons 4 to 7 stand for the wheel.
                    let button = if button > 3 { button + 4 } else { button };
                    sys::clutter_virtual_input_device_notify_button(raw(&self.pointer()), time, button, state)
                }
            }
        }
        time
    }

    pub fn move_to(&self, point: Point) -> u64 {
        let time = self.stamp();
        // SAFETY: mutter clamps the point.
        unsafe {
            sys::clutter_virtual_input_device_notify_absolute_motion(
                raw(&self.pointer()),
                time,
                point.x,
                point.y,
            )
        };
        time
    }

    /// A motion of no length.
    pub fn move_in_place(&self) {
        // SAFETY: plain numbers.
        unsafe {
            sys::clutter_virtual_input_device_notify_relative_motion(
                raw(&self.pointer()),
                self.stamp(),
                0.0,
                0.0,
            )
        }
    }

    /// A scroll of no length. It does not come from a wheel, since Thunderbird closes its menus at any turn of one.
    pub fn scroll_in_place(&self) {
        self.scroll_from(sys::CLUTTER_SCROLL_SOURCE_CONTINUOUS, 0.0, 0.0);
    }

    /// Turns the wheel by notches, or parts of one.
    pub fn scroll(&self, dx: f64, dy: f64) -> u64 {
        self.scroll_from(sys::CLUTTER_SCROLL_SOURCE_WHEEL, dx, dy)
    }

    fn scroll_from(&self, source: sys::ClutterScrollSource, dx: f64, dy: f64) -> u64 {
        let time = self.stamp();
        // SAFETY: plain numbers.
        unsafe {
            sys::clutter_virtual_input_device_notify_scroll_continuous(
                raw(&self.pointer()),
                time,
                dx * UNITS_PER_NOTCH,
                dy * UNITS_PER_NOTCH,
                source,
                sys::CLUTTER_SCROLL_FINISHED_NONE,
            )
        };
        time
    }
}
