//! The C exports, as `extension-stub/AgentBridge-3.gir` declares them. The stub calls them on the
//! shell's main thread.

mod plugin;
mod shutdown;

use std::ffi::{CString, c_char, c_void};

use glib::ffi::{GDestroyNotify, gboolean};
use glib::translate::{FromGlibPtrFull, from_glib_none};

use self::plugin::Plugin;
use crate::mutter::{self, Mutter};
use crate::runtime::fault::{self, contain};
use crate::session::settings::Settings;
use crate::session::stub::Stub;

type Answerer = unsafe extern "C" fn(*const c_char, *const c_char, *mut c_void) -> *mut c_char;

/// A JavaScript function, which lives until this is dropped.
struct StubCallback {
    answer: Answerer,
    data: *mut c_void,
    destroy: GDestroyNotify,
}

impl StubCallback {
    fn call(&self, question: &str, argument: &str) -> Option<String> {
        let (question, argument) = (CString::new(question).ok()?, CString::new(argument).ok()?);
        // SAFETY: the callback is not yet destroyed, and it returns NULL or a string that we own.
        unsafe {
            let answer = (self.answer)(question.as_ptr(), argument.as_ptr(), self.data);
            (!answer.is_null()).then(|| String::from_glib_full(answer))
        }
    }
}

impl Drop for StubCallback {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy {
            // SAFETY: called once, with the data that came with it.
            unsafe { destroy(self.data) }
        }
    }
}

/// `scripts/install` searches the library's file for this text. It cannot call the function below, since only a
/// shell can load the library.
#[unsafe(no_mangle)]
static AGENT_BRIDGE_BUILT_FOR: &str = concat!("agent-bridge mutter-api=", env!("MUTTER_API"), ";");

/// The number in the name of the libmutter that this library was built for.
#[unsafe(no_mangle)]
extern "C" fn agent_bridge_mutter_api() -> u32 {
    mutter::API
}

/// # Safety
/// `display` and `settings` are live GObjects, and `answer` is valid until `destroy` is called.
#[unsafe(no_mangle)]
unsafe extern "C" fn agent_bridge_attach(
    display: *mut glib::gobject_ffi::GObject,
    settings: *mut glib::gobject_ffi::GObject,
    answer: Answerer,
    data: *mut c_void,
    destroy: GDestroyNotify,
) -> gboolean {
    let attach = || {
        use glib::object::Cast;

        fault::install_hook();
        let callback = StubCallback { answer, data, destroy };
        // SAFETY: the caller's promise.
        let (display, settings): (glib::Object, glib::Object) =
            unsafe { (from_glib_none(display), from_glib_none(settings)) };
        let (Some(mutter), Ok(settings)) = (Mutter::new(display), settings.downcast()) else { return false };
        let stub = Stub::new(move |question, argument| callback.call(question, argument));
        Plugin::get().gate.attach(mutter, stub, Settings(settings));
        true
    };
    contain(false, attach).into()
}

#[unsafe(no_mangle)]
extern "C" fn agent_bridge_detach() {
    contain((), || Plugin::get().gate.detach());
}

/// The screen was locked or unlocked.
#[unsafe(no_mangle)]
extern "C" fn agent_bridge_session_changed() {
    contain((), || Plugin::get().gate.enforce_policy());
}

/// The shell is about to open its picker for a colour or an area. Returns whether that is to be cancelled.
#[unsafe(no_mangle)]
extern "C" fn agent_bridge_refuses_picker() -> gboolean {
    let session = || Plugin::get().gate.attachment.session();
    contain(false, || session().is_some_and(|session| session.background.has_caused_picker())).into()
}

/// The user has used a control in the extension's menu or dialogs. Returns whether the plugin accepts that.
///
/// # Safety
/// `control` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn agent_bridge_user_did(control: *const c_char) -> gboolean {
    // SAFETY: the caller's promise.
    let control: String = unsafe { from_glib_none(control) };
    contain(false, || Plugin::get().on_control(&control)).into()
}
