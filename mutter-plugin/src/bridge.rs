//! The state that lasts as long as the shell, and the two doors to the desktop: `admit` for reads
//! and `act` for actions.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use agent_bridge_protocol::{API_VERSION, Access, JobOptions, Result, Status};
use event_listener::Event;

use crate::input::Owner;
use crate::jobs::{Cancellation, Client, Job, Queue};
use crate::mutter::{self, Mutter};
use crate::policy::{self, Conditions};
use crate::recording::Recorder;
use crate::session::Session;
use crate::stub::{ShellState, Stub};
use crate::{fault, main_loop, service};

#[derive(Default)]
pub struct Bridge {
    session: RefCell<Option<Rc<Session>>>,
    /// As last seen, for the status while detached.
    shell: RefCell<ShellState>,
    stopped: Cell<bool>,
    queue: Queue,
    pub recorder: Recorder,
    job_ended: Event,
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
                bridge
            })
        })
    }

    pub fn attach(&self, mutter: Mutter, stub: Stub, settings: gio::Settings) {
        self.detach();
        self.session.replace(Some(Rc::new(Session::new(mutter, stub, settings))));
        self.enforce_policy();
    }

    pub fn detach(&self) {
        if let Some(session) = self.session.take() {
            session.devices.release(|_| true);
            self.enforce_policy();
        }
    }

    fn session(&self) -> Option<Rc<Session>> {
        self.session.borrow().clone()
    }

    /// The policy check.
    pub fn admit(&self, access: Access) -> Result<Rc<Session>> {
        let session = self.session().ok_or_else(policy::detached)?;
        let shell = session.stub.shell()?;
        let conditions = Conditions {
            faulted: fault::current().is_some(),
            locked: shell.locked,
            stopped: self.stopped.get(),
        };
        self.shell.replace(shell);
        conditions.check(access)?;
        Ok(session)
    }

    /// Ends what the policy no longer allows. Call it whenever one of its conditions changes.
    pub fn enforce_policy(&self) {
        if let Err(refusal) = self.admit(Access::Act) {
            self.queue.interrupt_all(&refusal);
            self.release(|_| true);
        }
        if let Err(refusal) = self.admit(Access::FileWrite) {
            self.recorder.end(Some(refusal));
        }
        self.status_changed.notify(usize::MAX);
    }

    pub fn set_enabled(&self, enabled: bool) -> Result<bool> {
        // Stopping is always allowed.
        if enabled {
            self.admit(Access::Read)?;
        }
        self.stopped.set(!enabled);
        self.enforce_policy();
        Ok(enabled)
    }

    /// Runs an action when its turn comes.
    pub async fn act<T>(
        &'static self,
        client: Client,
        options: JobOptions,
        action: impl AsyncFnOnce(&Session, &Job) -> Result<T>,
    ) -> Result<T> {
        let job = Job::new(client, options)?;
        self.admit(Access::Act)?;
        let place = self.queue.join(job)?;
        place.turn().await?;
        let session = self.admit(Access::Act)?;
        let outcome = action(&session, &place.job).await;
        session.devices.release(|owner| *owner == Owner::Job);
        self.job_ended.notify(usize::MAX);
        if session.devices.held_count() > 0 {
            self.expire_holds(&session);
        }
        outcome.map_err(|error| place.job.account_for(error))
    }

    /// Releases what is held between jobs, unless another job ends within the limit.
    fn expire_holds(&'static self, session: &Session) {
        let next_job_ended = main_loop::within(session.hold_limit(), self.job_ended.listen());
        main_loop::spawn(async move {
            if next_job_ended.await.is_none() && self.queue.len() == 0 {
                self.release(|_| true);
            }
        });
    }

    /// Ends a client's job, or all of them if it has left the bus, and releases what it holds.
    pub fn cancel(&self, cancellation: Cancellation) {
        let client = Owner::Client(cancellation.client.clone());
        self.queue.cancel(cancellation);
        self.release(|owner| *owner == client);
    }

    pub fn release(&self, whose: impl Fn(&Owner) -> bool) {
        if let Some(session) = self.session() {
            session.devices.release(whose);
        }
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
            enabled: !self.stopped.get(),
            fault: fault::current().map(str::to_owned),
            can_record: shell.can_record,
            recording: self.recorder.status(),
            runtime_folder: glib::user_runtime_dir().to_string_lossy().into_owned(),
            jobs: self.queue.len() as u32,
            held: session.map_or(0, |session| session.devices.held_count() as u32),
        }
    }
}
