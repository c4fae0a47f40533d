//! The shell's input method: committing text through it, and taking our keys past it.

use std::cell::{Cell, RefCell};
use std::ffi::CString;

use glib::Object;

use super::{InputEvent, Mutter, borrowed, raw, sys};
use crate::runtime::fault;

type Filter = unsafe extern "C" fn(*mut sys::ClutterInputMethod, *const sys::ClutterEvent) -> sys::gboolean;
type Verdict = Box<dyn Fn(InputEvent) -> bool>;

thread_local! {
    static SHELL_FILTER: Cell<Option<Filter>> = const { Cell::new(None) };
    static SKIPS_FILTER: RefCell<Option<std::mem::ManuallyDrop<Verdict>>> = const { RefCell::new(None) };
}

impl Mutter {
    fn input_method(&self) -> Option<Object> {
        // SAFETY: a lent object, or NULL.
        unsafe { borrowed(sys::clutter_backend_get_input_method(self.clutter_backend())) }
    }

    /// Queues a commit, which is silently lost unless a text field has the input method's focus.
    pub fn commit_text(&self, text: &str) {
        if let (Some(input_method), Ok(text)) = (self.input_method(), CString::new(text)) {
            // SAFETY: the text is copied.
            unsafe { sys::clutter_input_method_commit(raw(&input_method), text.as_ptr()) }
        }
    }
}

/// While this lives, the keys that `skips` picks go straight to the app instead of through IBus.
///
/// IBus would turn them into pinyin or swallow them, hide them from `InputObserver`, and let later input
/// overtake them. Everyone else's keys take their usual way, and the input source is never changed.
pub struct KeyFilterHook(Option<Object>);

impl KeyFilterHook {
    /// One at a time: only the running job has one.
    pub fn new(mutter: &Mutter, skips: impl Fn(InputEvent) -> bool + 'static) -> Self {
        let input_method = mutter.input_method().filter(|_| SKIPS_FILTER.with_borrow(Option::is_none));
        if let Some(input_method) = &input_method {
            SKIPS_FILTER.set(Some(std::mem::ManuallyDrop::new(Box::new(skips))));
            // SAFETY: the class is public, outlives its instance, and is used only on this thread.
            let slot = unsafe { &mut (*sys::shim_input_method_class(raw(input_method))).filter_key_event };
            SHELL_FILTER.set(slot.replace(filter_key_event));
        }
        Self(input_method)
    }
}

impl Drop for KeyFilterHook {
    fn drop(&mut self) {
        let Some(input_method) = &self.0 else { return };
        // SAFETY: as in `new`.
        let slot = unsafe { &mut (*sys::shim_input_method_class(raw(input_method))).filter_key_event };
        // Another extension may have replaced the function meanwhile.
        if slot.is_some_and(|current| std::ptr::fn_addr_eq(current, filter_key_event as Filter)) {
            *slot = SHELL_FILTER.get();
        }
        drop(SKIPS_FILTER.take().map(std::mem::ManuallyDrop::into_inner));
    }
}

unsafe extern "C" fn filter_key_event(
    input_method: *mut sys::ClutterInputMethod,
    event: *const sys::ClutterEvent,
) -> sys::gboolean {
    // SAFETY: Clutter lends the event, and the shell's function gets the arguments meant for it.
    fault::contain(0, || unsafe {
        let key = InputEvent::read(event);
        match SHELL_FILTER.get() {
            Some(_) if SKIPS_FILTER.with_borrow(|skips| skips.as_ref().is_some_and(|skips| skips(key))) => 0,
            Some(shell_filter) => shell_filter(input_method, event),
            None => 0,
        }
    })
}
