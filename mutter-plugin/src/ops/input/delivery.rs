//! Sends a job's events and follows them to the app, in two legs: mutter has dispatched them, and
//! then the app has answered a ping sent after them. Sending little between pings is what keeps a
//! slow app's socket from overflowing, which would kill it.

use std::cell::RefCell;

use std::rc::Rc;

use agent_bridge_protocol::{Allowance, Error, ErrorKind, Point, Result, limits};

use super::keys::focus_moved;
use crate::mutter::{
    self, Control, EventKind, InputBlock, InputEvent, InputObserver, KeyFilterHook, Recipient, Timestamps,
    Wakeups,
};
use crate::policy::off_limits;
use crate::runtime::job::Job;
use crate::session::held::{Hold, Owner};
use crate::session::{Session, await_handling};

/// Keys or notches between two pings.
pub const BATCH: usize = 64;

const DISPATCH_LIMIT: Allowance = Allowance::from_secs(5);
/// An input method gives no sign of having swallowed a key.
const INPUT_METHOD_LIMIT: Allowance = Allowance::from_millis(500);

/// One of our key presses, as mutter dispatched it.
pub struct SeenPress {
    pub stamp: u64,
    pub keysym: u32,
}

#[derive(Default)]
struct Log {
    sent: Timestamps,
    last_seen: u64,
    /// Events sent since the last round trip.
    unhandled: u32,
    presses: Vec<SeenPress>,
    through_input_method: bool,
    /// The one recipient that keys may reach.
    keys_only_to: Option<Recipient>,
    /// The last recipient that the policy allowed, which need not be asked about again.
    allowed: Option<Recipient>,
    /// Why input is being kept from its recipient, with the grab that keeps it.
    refusal: Option<(Error, Option<InputBlock>)>,
}

impl Log {
    fn is_ours(&self, event: InputEvent) -> bool {
        self.sent.has(event.time_us)
    }

    /// Judges a press of ours just before mutter delivers it. A window can open between our sending an event
    /// and this moment, and if the press is not for that window, neither it nor any later event arrives.
    fn judge(&mut self, event: InputEvent, session: &Session) {
        let mutter = &session.mutter;
        let (recipient, only_to) = match event.pressed_keysym {
            Some(_) => (mutter.key_recipient(), self.keys_only_to),
            None => (mutter.pointer_recipient(mutter.pointer()), None),
        };
        let verdict = match self.allowed == Some(recipient) {
            true => Ok(()),
            false => off_limits::check_recipient(session, recipient),
        };
        let astray = only_to.is_some_and(|expected| expected != recipient).then(|| focus_moved(recipient));
        if let Some(error) = verdict.err().or(astray) {
            self.refusal = Some((error, mutter.block_input()));
            return;
        }
        self.allowed = Some(recipient);
        self.presses.extend(event.pressed_keysym.map(|keysym| SeenPress { stamp: event.time_us, keysym }));
    }
}

pub struct Delivery<'a> {
    pub session: &'a Session,
    pub job: &'a Job,
    pub notes: Vec<String>,
    log: Rc<RefCell<Log>>,
    wakeups: Wakeups,
    _observer: InputObserver,
    _hook: KeyFilterHook,
}

impl<'a> Delivery<'a> {
    pub async fn begin(session: &'a Session, job: &'a Job) -> Result<Self> {
        job.wait(session.devices.input.announced()).await?;
        session.aids.pause().await?;
        let (log, wakeups) = (Rc::new(RefCell::new(Log::default())), Wakeups::default());
        let (seen, wake, handle) = (log.clone(), wakeups.waker(), session.handle());
        let _observer = InputObserver::new(&session.mutter, move |event| {
            // Blocking the input makes mutter send events of its own, from inside this function.
            let Ok(mut log) = seen.try_borrow_mut() else { return };
            if log.is_ours(event) && event.time_us > log.last_seen {
                log.last_seen = event.time_us;
                if matches!(event.kind, EventKind::Press) && log.refusal.is_none() {
                    handle.get().inspect(|session| log.judge(event, session));
                }
                wake();
            }
        });
        let (filtered, handle) = (log.clone(), session.handle());
        let _hook = KeyFilterHook::new(&session.mutter, move |event| {
            // A key that the input method takes never reaches an `InputObserver`.
            if mutter::is_wayland() {
                handle.get().inspect(|session| session.interference.observe(session, event));
            }
            let log = filtered.borrow();
            // The X server stamps events itself, so there ours cannot be told from others.
            !log.through_input_method && (log.is_ours(event) || !mutter::is_wayland())
        });
        Ok(Self { session, job, notes: Vec::new(), log, wakeups, _observer, _hook })
    }

    /// Lets the input method have our keys, as it would a person's.
    pub fn go_through_input_method(&self) {
        self.log.borrow_mut().through_input_method = true;
    }

    /// From now on, a key that would reach anything else is withheld, and fails the job.
    pub fn send_keys_only_to(&self, recipient: Recipient) {
        self.log.borrow_mut().keys_only_to = Some(recipient);
    }

    /// Whose hold something is that stays down after this job.
    pub fn lasting_owner(&self) -> Result<Owner> {
        limits::check_size(
            "the list of holds",
            self.session.devices.held_count() + 1,
            limits::HELD_CONTROLS,
            "entries",
        )?;
        Ok(match self.job.options.detach_holds {
            Some(true) => Owner::Detached,
            _ => Owner::Client(self.job.client.clone()),
        })
    }

    fn record(&self, stamp: u64) -> u64 {
        self.job.mark_input_sent();
        let log = &mut *self.log.borrow_mut();
        log.unhandled += 1;
        log.sent.add(stamp);
        stamp
    }

    /// None if the control was already down.
    pub fn hold(&self, hold: Hold) -> Option<u64> {
        self.session.devices.press(hold).map(|stamp| self.record(stamp))
    }

    /// Presses a control until `release`, or the end of the job.
    pub fn press(&self, control: Control) -> Option<u64> {
        self.hold(Hold { control, owner: Owner::Job, keysym: 0 })
    }

    /// Returns whether anything was down.
    pub fn release(&self, which: impl Fn(&Hold) -> bool) -> bool {
        let stamps = self.session.devices.release_holds(which);
        for &stamp in &stamps {
            self.record(stamp);
        }
        !stamps.is_empty()
    }

    pub fn release_own(&self) {
        self.release(|hold| hold.owner == Owner::Job);
    }

    /// Presses and releases a control; gives the stamp of the press.
    pub fn tap(&self, control: Control) -> Option<u64> {
        let stamp = self.press(control)?;
        self.release(|hold| hold.control == control);
        Some(stamp)
    }

    pub fn refuse_if_down(&self, control: Control, what: &str) -> Result<()> {
        match self.session.devices.is_down(control) {
            true => {
                Err(Error::invalid(format!("{what} is being held"), "Release it first, with pressed: false."))
            }
            false => Ok(()),
        }
    }

    pub fn move_to(&self, point: Point) {
        self.record(self.session.devices.input.move_to(point));
    }

    pub fn scroll(&self, dx: f64, dy: f64) {
        self.record(self.session.devices.input.scroll(dx, dy));
    }

    /// The first leg. It ignores cancellation, so that counts stay exact; it takes about a millisecond.
    pub async fn dispatched(&mut self) -> Result<()> {
        if !mutter::is_wayland() {
            // The X server delivers by itself, and buffers without limit.
            self.session.mutter.server_time();
            return Ok(());
        }
        let through_input_method = self.log.borrow().through_input_method;
        let limit = if through_input_method { INPUT_METHOD_LIMIT.get() } else { DISPATCH_LIMIT.get() };
        let all_seen = || {
            let log = self.log.borrow();
            log.sent.last().is_none_or(|last| log.last_seen >= last)
        };
        let is_all_seen = self.wakeups.until(limit, all_seen).await;
        let refusal = self.log.borrow().refusal.as_ref().map(|(error, _)| error.clone());
        if let Some(refusal) = refusal {
            // The withheld events wait for the next frame, and the block must still be there to take them.
            self.session.mutter.next_frame().await;
            return Err(refusal);
        }
        if is_all_seen {
            // Under a grab, mutter keeps events for the next frame.
            if self.session.mutter.client_has_grab() {
                self.session.mutter.next_frame().await;
            }
            return Ok(());
        }
        if through_input_method {
            self.note("the input method took the key");
            return Ok(());
        }
        self.job.check()?;
        let hint = "A screen reader may be taking it, or a person holds the same key.";
        Err(Error::new(ErrorKind::Failed, "the compositor did not pass the input on", hint))
    }

    /// Call before a modifier changes. Mutter tells an app of that at once, and so under a grab ahead of
    /// the keys that came before it.
    pub async fn before_modifiers_change(&mut self) -> Result<()> {
        if self.session.mutter.client_has_grab() { self.dispatched().await } else { Ok(()) }
    }

    /// The key presses dispatched since the last call. None on X11, where we do not see them.
    pub fn take_presses(&self) -> Option<Vec<SeenPress>> {
        mutter::is_wayland().then(|| std::mem::take(&mut self.log.borrow_mut().presses))
    }

    /// The outer error ends the job; the inner one is the recipient's silence.
    async fn handled_by(&self, recipient: Recipient) -> Result<Result<()>> {
        let events = std::mem::take(&mut self.log.borrow_mut().unhandled);
        self.job.wait(await_handling(self.session, recipient, events)).await
    }

    /// Before input: the recipient has read all earlier input and is listening, and the job may go on.
    pub async fn ready(&self, recipient: Recipient) -> Result<()> {
        if let Recipient::Window(id) = recipient {
            self.job.target.set(Some(id));
        }
        off_limits::check_recipient(self.session, recipient)?;
        self.handled_by(recipient).await??;
        off_limits::check_recipient(self.session, recipient)?;
        off_limits::check_shell(self.session)?;
        self.job.check()
    }

    /// After the last input: both legs. An app that the input has made busy is no failure.
    pub async fn finish(&mut self, recipient: Recipient) -> Result<()> {
        self.dispatched().await?;
        match self.handled_by(recipient).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.note(format!("the input is queued, but {error}")),
            Err(_) => self.note("the input is queued; the call ended before the app had read it"),
        }
        Ok(())
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
