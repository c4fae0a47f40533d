//! The bounds on requests and those that both ends share, with their reasons. `docs/limits.md` has them for users.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::{Allowance, Error, Result};

/// The default deadline of a call. It is under 60 s, after which MCP clients give up without saying so.
pub const DEFAULT_DEADLINE: Allowance = Allowance::from_secs(50);
pub const DEADLINE_MS: RangeInclusive<u32> = 1..=600_000;

/// How long an app may leave a ping unanswered. Mutter opens its Force Quit dialog at 5 s.
pub const APP_RESPONSE: Allowance = Allowance::from_millis(2_500);
/// How long to wait for an animation to end. It is longer than any of the shell's animations.
pub const ANIMATION: Allowance = Allowance::from_millis(1_500);

/// MCP clients cut a result's text here. Each tool's budget leaves room for the rest of its reply.
pub const RESULT_BYTES: usize = 20_000;

/// Calls being served at once, over all callers.
pub const CALLS_IN_FLIGHT: usize = 256;
/// Actions running or waiting, over all callers.
pub const QUEUED_JOBS: usize = 64;
/// How long `AwaitChange` may wait. It is short, because a waiting caller uses up one of the calls in flight.
pub const AWAIT_CHANGE_MS: RangeInclusive<u32> = 0..=5_000;

/// The longest tool name or outcome in the audit log.
pub const WORD_BYTES: usize = 64;
/// The longest client name, or description of a call. It is about what a dialog can show.
pub const LABEL_CHARS: usize = 240;

/// The longest question to the user, which fits a dialog without scrolling. `REPLY_CHARS` is the longest
/// answer.
pub const MESSAGE_CHARS: usize = 1_000;
pub const REPLY_CHARS: usize = 4_000;
/// How long a signal may show. It is limited, so that the banner of an agent that has died goes away soon
/// enough.
pub const SIGNAL_MS: RangeInclusive<u32> = 1..=600_000;

/// The range of a coordinate. No desktop is larger, and sums of such values cannot overflow.
pub const COORDINATE: RangeInclusive<i32> = -65_536..=65_536;
pub const WINDOW_EDGE: RangeInclusive<i32> = 1..=16_384;
/// The most pixels that a window is enlarged to: 128 MB, or an 8K monitor. The app and the shell each hold
/// several copies, so a far larger window can use up the machine's memory.
pub const WINDOW_PIXELS: u64 = 32 << 20;
/// The longest edge of a capture, which is the largest texture that common drivers allocate.
pub const CAPTURE_EDGE: u32 = 16_384;
/// The most pixels in a capture: 512 MB, or three 8K monitors.
pub const CAPTURE_PIXELS: u64 = 128 << 20;
pub const ALLOWED_APPS: usize = 256;
/// The most layers in a capture, for a window and its open popups. Each is a descriptor, and D-Bus carries at
/// most 16 in a message.
pub const CAPTURE_LAYERS: usize = 12;

/// How many bytes one caller may have been sent and not yet read or closed. Captures and clipboard contents are
/// counted separately.
pub const UNREAD_BYTES: u64 = 128 << 20;
/// While all callers together hold more bytes of captures than this, each must close one capture before it gets the
/// next.
pub const ALL_UNREAD_BYTES: u64 = 1 << 30;
/// The most fields that one `ShowsBullets` call checks.
pub const MASKABLE_FIELDS: usize = 64;
/// The most connections to apps that the plugin keeps open. In an X11 session, the shell can have only about
/// 1,000 descriptors.
pub const KEPT_CONNECTIONS: usize = 256;

/// The pointer buttons, in order: left, middle, right, back and forward.
pub const BUTTON: RangeInclusive<u32> = 1..=5;
pub const CLICK_COUNT: RangeInclusive<u32> = 1..=5;
pub const DRAG_STEPS: RangeInclusive<u32> = 1..=500;
pub const DRAG_POINTS: usize = 200;
pub const SCROLL_NOTCHES: RangeInclusive<f64> = -1_000.0..=1_000.0;

pub const CHORD_KEYS: usize = 8;
pub const CHORD_BYTES: usize = 256;
pub const KEY_REPEAT: RangeInclusive<u32> = 1..=1_000;
pub const HOLD_MS: RangeInclusive<u32> = 0..=45_000;
/// The most keys and buttons that can be held down between calls.
pub const HELD_CONTROLS: usize = 32;
pub const TEXT_BYTES: usize = 4 << 20;
pub const RESTORE_DELAY_MS: RangeInclusive<u32> = 0..=10_000;

/// The most clipboard data in all types together, whether it is set, read, or saved around a paste.
pub const CLIPBOARD_BYTES: usize = 32 << 20;
pub const CLIPBOARD_TYPES: usize = 256;
/// The longest MIME type. A longer one would not fit a Wayland message, and the client that it was sent to would be
/// killed.
pub const MIME_TYPE_BYTES: usize = 1_024;

pub const LAUNCH_URIS: usize = 256;
pub const PATH_BYTES: usize = 4_096;
pub const URI_BYTES: usize = 65_536;
/// A recording's frames a second. Mutter offers no more than 60, and the recorder fails if asked for more.
pub const FRAMERATE: RangeInclusive<u32> = 1..=60;
/// The shortest edge of a recording, which is the least that the H.264 encoder takes. A shorter one can crash or
/// hang the shell's recorder, which then records nothing more, even for the user.
pub const LEAST_RECORDED_EDGE: i32 = 16;

/// Window titles are cut here: a web page can set one of any length.
pub const TITLE_CHARS: usize = 1_024;

/// Checks that `value` lies in `range`. NaN never does.
pub fn check<T: PartialOrd + Display>(name: &str, value: T, range: &RangeInclusive<T>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = (range.start(), range.end());
    Err(Error::invalid(format!("{name} is out of range"), format!("Give {name} from {least} to {most}.")))
}

pub fn check_size(name: &str, size: usize, most: usize, unit: &str) -> Result<()> {
    if size <= most {
        return Ok(());
    }
    Err(Error::invalid(format!("{name} has {size} {unit}"), format!("Give at most {most} {unit}.")))
}
