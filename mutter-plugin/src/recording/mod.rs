//! Screen recording. The plugin owns the one recording, so it outlives whoever started it.

mod file;
mod screencast;
mod service;

use std::cell::{Cell, RefCell};
use std::time::Instant;

use agent_bridge_protocol::{Access, Error, ErrorKind, Recording, RecordingOptions, Result};
use async_channel::{Receiver, Sender};
use async_lock::Mutex;
use event_listener::Event;
use futures_lite::future;

use self::screencast::Screencast;
use crate::bridge::Bridge;
use crate::main_loop::{self, off_thread};
use crate::mutter::{Mutter, Veil};
use crate::policy::guard;
use crate::session::Session;

#[derive(Default)]
pub struct Recorder {
    latest: RefCell<Recording>,
    began: Cell<Option<Instant>>,
    /// Asks the running recording to end: with the reason, unless a caller stopped it.
    end_requests: RefCell<Option<Sender<Option<Error>>>>,
    /// What ended the latest recording, until a `stop` has reported it.
    failure: RefCell<Option<Error>>,
    starting: Mutex<()>,
    /// Keeps a denied window off the screen for the moment that a recording takes to end.
    curtain: RefCell<Option<(Veil, Mutter)>>,
    ended: Event,
}

pub async fn start(bridge: &'static Bridge, options: RecordingOptions) -> Result<Recording> {
    options.check()?;
    let recorder = &bridge.recorder;
    let layout = bridge
        .admit(Access::FileWrite)
        .and_then(|session| guard::check_recording(&session).map(|()| session.layout()))?;
    let region = layout.clamp(options.region.unwrap_or(layout.stage()))?;
    let busy = || {
        Error::new(ErrorKind::AlreadyRecording, "a recording is already running", "End it with record_stop.")
    };
    let _starting = recorder.starting.try_lock().filter(|_| !recorder.status().recording).ok_or_else(busy)?;

    let stem = off_thread(move || {
        screencast::check_pipewire().and_then(|()| file::prepare_stem(options.path.as_deref()))
    })
    .await??;
    let framerate = options.framerate.unwrap_or(RecordingOptions::DEFAULT_FRAMERATE);
    let scratch = file::scratch_stem(&stem);
    let started = async {
        let (screencast, growing) =
            Screencast::start(&scratch, region, options.draw_cursor.unwrap_or(true), framerate).await?;
        Ok((screencast, off_thread(move || file::take_over(&growing, &stem)).await??))
    };
    let started: Result<_> = started.await;
    off_thread(move || file::discard(&scratch)).await?;
    let (screencast, path) = started?;

    let (sender, end_requests) = async_channel::bounded(1);
    recorder.end_requests.replace(Some(sender));
    recorder.failure.take();
    recorder.began.set(Some(Instant::now()));
    recorder.latest.replace(Recording {
        recording: true,
        path: Some(path.clone()),
        region: Some(region),
        ..Default::default()
    });
    main_loop::spawn(supervise(bridge, screencast, path, end_requests));
    // The policy may have changed meanwhile.
    bridge.enforce_policy();

    bridge
        .admit(Access::FileWrite)
        .map(|_| recorder.status())
        .inspect_err(|refusal| recorder.end(Some(refusal.clone())))
}

async fn supervise(
    bridge: &'static Bridge,
    mut screencast: Screencast,
    path: String,
    end_requests: Receiver<Option<Error>>,
) {
    let recorder = &bridge.recorder;
    let requested = async { end_requests.recv().await.ok().flatten() };
    let reason = future::or(requested, async { Some(screencast.failure().await) }).await;
    let seconds = recorder.status().seconds;
    recorder.began.take();
    recorder.latest.borrow_mut().seconds = seconds;

    let finished = screencast.stop().await;
    let failure = reason.or(finished.err());
    let bytes = off_thread(move || file::size(&path)).await.ok().flatten();
    let error = failure.as_ref().map(|failure| format!("{}: {failure}", failure.kind.code()));
    recorder.latest.replace(Recording { recording: false, bytes, error, ..recorder.status() });
    if let Some((veil, mutter)) = recorder.curtain.take() {
        drop(veil);
        mutter.redraw();
    }
    recorder.failure.replace(failure);
    recorder.ended.notify(usize::MAX);
    bridge.announce();
}

impl Recorder {
    pub fn status(&self) -> Recording {
        let latest = self.latest.borrow().clone();
        Recording {
            seconds: self.began.get().map_or(latest.seconds, |began| began.elapsed().as_secs_f64()),
            ..latest
        }
    }

    pub fn draw_curtain(&self, session: &Session) {
        self.curtain.take();
        let veil = session.mutter.veil(Some(&guard::denied_windows(session).unwrap_or_default()));
        self.curtain.replace(Some((veil, session.mutter.clone())));
    }

    pub fn end(&self, reason: Option<Error>) {
        if let Some(sender) = self.end_requests.take() {
            let _ = sender.try_send(reason);
        }
    }

    /// Returns once the file is complete. If the recording broke off, that is the error.
    pub async fn stop(&self) -> Result<Recording> {
        let was_recording = self.status().recording;
        if was_recording {
            let ended = self.ended.listen();
            self.end(None);
            ended.await;
        }
        let latest = self.status();
        match self.failure.take() {
            Some(mut failure) => {
                let (path, bytes) = (latest.path.unwrap_or_default(), latest.bytes.unwrap_or(0));
                failure.message = format!(
                    "the recording broke off after {:.1} s: {failure}; {path:?} has {bytes} bytes",
                    latest.seconds
                );
                Err(failure)
            }
            None if was_recording => Ok(latest),
            None => Err(Error::new(
                ErrorKind::NotRecording,
                "nothing is being recorded",
                "record_status shows the last recording.",
            )),
        }
    }
}
