//! The state that lasts as long as the shell, and what the policy makes of it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use agent_bridge_protocol::{API_VERSION, Access, Error, Intent, Mode, Result, Status, StoppedBy};
use event_listener::Event;

use crate::audit::Audit;
use crate::gate::{Gate, Permit};
use crate::input::Owner;
use crate::jobs::Cancellation;
use crate::mutter::{self, Mutter};
use crate::operator::dialog::Dialog;
use crate::operator::signal::Signpost;
use crate::policy::consent::Consent;
use crate::policy::{self, Callers, Conditions, guard};
use crate::presence::Presence;
use crate::recording::Recorder;
use crate::session::Session;
use crate::settings::Settings;
use crate::stub::{ShellState, Stub};
use crate::{fault, main_loop, service, shutdown};

#[derive(Default)]
pub struct Bridge {
    session: RefCell<Option<Rc<Session>>>,
    /// As last seen, for while it is detached.
    shell: RefCell<ShellState>,
    settings: RefCell<Option<Settings>>,
    stop: Cell<Option<StoppedBy>>,
    instance: OnceCell<String>,
    pub gate: Gate,
    pub callers: Callers,
    pub consent: Consent,
    pub presence: Presence,
    pub signpost: Signpost,
    pub dialog: Dialog,
    pub audit: Audit,
    pub recorder: Recorder,
    action_ended: Event,
    pub status_changed: Event,
}

impl Bridge {
    /// Only on the main thread.
    pub fn get() -> &'static Self {
        // Leaked, because a destructor would run at exit, after mutter is gone.
        thread_local!(static BRIDGE: OnceCell<&'static Bridge> = const { OnceCell::new() });
        BRIDGE.with(|cell| {
            *cell.get_or_init(|| {
                let bridge = Box::leak(Box::default());
                main_loop::open(bridge);
                service::start(bridge);
                shutdown::prepare();
                bridge
            })
        })
    }

    pub fn attach(&self, mutter: Mutter, stub: Stub, settings: Settings) {
        self.detach();
        self.settings.replace(Some(settings.clone()));
        self.session.replace(Some(Rc::new(Session::new(mutter, stub, settings))));
        self.enforce_policy();
    }

    pub fn detach(&self) {
        self.release(|_| true);
        if let Some(session) = self.session.take() {
            session.aids.resume();
            self.enforce_policy();
        }
    }

    /// Whatever the policy says.
    pub fn session(&self) -> Option<Rc<Session>> {
        self.session.borrow().clone()
    }

    fn setting<T: Default>(&self, read: impl FnOnce(&Settings) -> T) -> T {
        self.settings.borrow().as_ref().map(read).unwrap_or_default()
    }

    pub fn allowed_callers(&self) -> Vec<String> {
        self.setting(Settings::allowed_callers)
    }

    /// How much longer a client may keep the input lock without a word.
    pub fn silence_left(&self, client: &str) -> Duration {
        let silence = self.callers.last_heard(client).map_or(Duration::MAX, |heard| heard.elapsed());
        self.setting(Settings::silence_limit).saturating_sub(silence)
    }

    /// The policy check, for a class of call.
    pub fn admit(&self, access: Access) -> Result<Rc<Session>> {
        self.admit_in(Mode::AllowAll, access)
    }

    fn admit_in(&self, mode: Mode, access: Access) -> Result<Rc<Session>> {
        let session = self.session().ok_or_else(policy::detached)?;
        let shell = session.stub.shell()?;
        let conditions = Conditions {
            faulted: fault::current().is_some(),
            locked: shell.locked,
            stop: self.stop(),
            mode: mode.max(session.settings.mode()),
        };
        self.shell.replace(shell);
        conditions.check(access)?;
        Ok(session)
    }

    /// The policy check, for one call.
    pub fn authorize(&self, intent: &Intent) -> Result<Rc<Session>> {
        let session = self.admit_in(intent.mode.unwrap_or_default(), intent.access)?;
        if intent.denied == Some(true) {
            return Err(Error::tool_denied(&intent.tool));
        }
        self.check_tool(&intent.tool).map(|()| session)
    }

    /// The policy check, for an open call and the step of it that is running.
    pub fn authorize_call(&self, permit: &Permit) -> Result<Rc<Session>> {
        let session = self.authorize(&permit.intent)?;
        permit.step_tools.borrow().iter().try_for_each(|tool| self.check_tool(tool)).map(|()| session)
    }

    /// Whether the screen was blank, but not locked, at the last policy check.
    pub fn is_asleep(&self) -> bool {
        self.shell.borrow().asleep
    }

    pub fn check_tool(&self, tool: &str) -> Result<()> {
        match self.setting(Settings::denied_tools).iter().any(|denied| denied == tool) {
            true => Err(Error::tool_denied(tool)),
            false => Ok(()),
        }
    }

    /// Ends what the policy no longer allows. Call it whenever one of its conditions changes.
    pub fn enforce_policy(&self) {
        for permit in self.gate.permits() {
            let verdict =
                self.authorize_call(&permit).and_then(|_| permit.caller.check(&self.allowed_callers()));
            verdict.unwrap_or_else(|refusal| permit.job.interrupt(refusal));
        }
        if self.admit(Access::Act).is_err() {
            self.release(|_| true);
            self.signpost.clear();
        }
        self.police_recording();
        self.announce();
    }

    /// A stop leaves a recording running, since the user may want what it shows.
    pub fn police_recording(&self) {
        if !self.recorder.status().recording {
            return;
        }
        let verdict = self.admit(Access::Read).and_then(|session| match session.settings.mode() {
            Mode::ReadOnly => Err(Error::read_only()),
            _ => guard::check_recording(&session).inspect_err(|_| self.recorder.draw_curtain(&session)),
        });
        verdict.unwrap_or_else(|refusal| self.recorder.end(Some(refusal)));
    }

    /// Tells clients and the user that the status has changed.
    pub fn announce(&self) {
        self.status_changed.notify(usize::MAX);
        self.show();
    }

    pub fn show(&self) {
        if let Some(session) = self.session() {
            session.stub.show(&self.presence.view(self, session.settings.mode()));
        }
    }

    pub fn stop(&self) -> Option<StoppedBy> {
        self.stop.get()
    }

    pub fn stop_by_agent(&self) {
        self.stop.set(self.stop().or(Some(StoppedBy::Agent)));
        self.enforce_policy();
    }

    pub fn resume_by_agent(&self) -> Result<()> {
        // A class that an agent's own stop lets through, but neither the user's nor read-only mode does.
        self.authorize(&Intent::new("set_automation", Access::SensitiveRead))?;
        self.stop.take();
        self.enforce_policy();
        Ok(())
    }

    pub fn switch_by_user(&self, enabled: bool) {
        let stop = (!enabled).then_some(StoppedBy::User);
        if self.stop.replace(stop) != stop {
            self.audit.record_user(if enabled { "resume" } else { "stop" });
            self.callers.distrust_all();
            self.presence.start_afresh();
            self.dialog.user_switched();
            self.enforce_policy();
        }
    }

    pub fn action_began(&self, permit: &Permit) {
        self.adjust_lookout();
        self.presence.action_began(permit);
        self.show();
    }

    pub fn action_ended(&'static self) {
        self.presence.action_ended();
        self.release(|owner| *owner == Owner::Job);
        self.adjust_lookout();
        self.action_ended.notify(usize::MAX);
        if let Some(session) = self.session().filter(|session| session.devices.held_count() > 0) {
            self.expire_holds(&session);
        }
    }

    pub fn adjust_lookout(&self) {
        if let Some(session) = self.session() {
            let is_needed = self.gate.acting().is_some() || session.devices.held_count() > 0;
            session.lookout.set_watching(&session, is_needed);
            if !is_needed {
                session.aids.resume();
            }
        }
    }

    /// Releases what is held between actions, unless another ends within the limit.
    fn expire_holds(&'static self, session: &Session) {
        let next_ended = main_loop::within(session.settings.hold_limit(), self.action_ended.listen());
        main_loop::spawn(async move {
            if next_ended.await.is_none() && self.gate.acting().is_none() {
                self.release(|_| true);
                self.adjust_lookout();
            }
        });
    }

    /// Ends a client's call, or all of them if it has left the bus, and releases what it holds.
    pub fn cancel(&self, cancellation: Cancellation) {
        let client = Owner::Client(cancellation.client.clone());
        self.gate.cancel(cancellation);
        self.release(|owner| *owner == client);
    }

    pub fn release(&self, whose: impl Fn(&Owner) -> bool) {
        let keeper = self.session().and_then(|session| {
            session.devices.release(whose);
            session.devices.holding_client()
        });
        self.gate.queue.keep_for(keeper);
    }

    pub fn status(&self) -> Status {
        // Whatever its verdict, the check brings `shell` up to date.
        let _ = self.admit(Access::Read);
        let session = self.session();
        let shell = self.shell.borrow().clone();
        Status {
            api: API_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            mutter_api: mutter::API,
            shell_version: shell.version,
            session_mode: shell.mode,
            session_type: if mutter::is_wayland() { "wayland" } else { "x11" }.to_owned(),
            capabilities: session.as_ref().map(|session| session.capabilities()).unwrap_or_default(),
            attached: session.is_some(),
            locked: shell.locked,
            enabled: self.stop().is_none(),
            stopped_by: self.stop(),
            mode: self.setting(Settings::mode),
            denied_tools: self.setting(Settings::denied_tools),
            denied_apps: self.setting(Settings::denied_apps),
            instance: self.instance.get_or_init(|| glib::uuid_string_random().into()).clone(),
            fault: fault::current().map(str::to_owned),
            can_record: shell.can_record,
            recording: self.recorder.status(),
            runtime_folder: glib::user_runtime_dir().to_string_lossy().into_owned(),
            state_folder: agent_bridge_protocol::state_folder().to_string_lossy().into_owned(),
            jobs: self.gate.queue.len() as u32,
            held: session.map_or(0, |session| session.devices.held_count() as u32),
        }
    }
}
