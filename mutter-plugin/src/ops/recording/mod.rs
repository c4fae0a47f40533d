//! Screen recording. The plugin owns the one recording, so it outlives whoever started it.

mod file;
mod screencast;
mod service;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use agent_bridge_protocol::{Access, Error, ErrorKind, Recording, RecordingOptions, Result};
use async_channel::{Receiver, Sender};
use async_lock::Mutex;
use event_listener::Event;
use futures_lite::future;

use self::screencast::Screencast;
use crate::mutter::{HiddenActors, Mutter};
use crate::policy::{Pass, off_limits};
use crate::runtime::main_loop::off_thread;
use crate::session::{Desk, Terms};

#[derive(Default)]
pub struct Recorder {
    latest: RefCell<Recording>,
    began: Cell<Option<Instant>>,
    /// Asks the running recording to end. It carries the reason, or None if a caller simply stopped it.
    end_requests: RefCell<Option<Sender<Option<Error>>>>,
    /// What ended the latest recording, until a `stop` has reported it.
    failure: RefCell<Option<Error>>,
    /// Those of the caller who started it, whose allowed apps hold for as long as it runs.
    pub terms: RefCell<Rc<Terms>>,
    starting: Mutex<()>,
    /// Keeps a denied window off the screen for the moment that a recording takes to end.
    hidden_windows: RefCell<Option<(HiddenActors, Mutter)>>,
    ended: Event,
}

/// A recording that has begun. It ends only while `run_to_end` is being awaited.
pub struct RunningRecording<'a> {
    recorder: &'a Recorder,
    screencast: Screencast,
    path: String,
    end_requests: Receiver<Option<Error>>,
}

pub async fn start<'a>(
    recorder: &'a Recorder,
    pass: &Pass,
    options: RecordingOptions,
) -> Result<RunningRecording<'a>> {
    options.check()?;
    let layout = pass
        .admit(Access::FileWrite)
        .and_then(|desk| off_limits::check_recording(&desk).map(|()| desk.layout()))?;
    let region = layout.clamp(options.region.unwrap_or(layout.stage()))?;
    screencast::check_size(region)?;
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
    recorder.terms.replace(pass.terms.clone());
    recorder.failure.take();
    recorder.began.set(Some(Instant::now()));
    recorder.latest.replace(Recording {
        recording: true,
        path: Some(path.clone()),
        region: Some(region),
        ..Default::default()
    });
    Ok(RunningRecording { recorder, screencast, path, end_requests })
}

impl RunningRecording<'_> {
    /// Waits until the recording is asked to end or breaks off, and then finishes its file.
    pub async fn run_to_end(self) {
        let Self { recorder, mut screencast, path, end_requests } = self;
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
        if let Some((hidden, mutter)) = recorder.hidden_windows.take() {
            drop(hidden);
            mutter.redraw();
        }
        recorder.failure.replace(failure);
        recorder.ended.notify(usize::MAX);
    }
}

impl Recorder {
    pub fn status(&self) -> Recording {
        let latest = self.latest.borrow().clone();
        Recording {
            seconds: self.began.get().map_or(latest.seconds, |began| began.elapsed().as_secs_f64()),
            ..latest
        }
    }

    pub fn hide_denied_windows(&self, desk: &Desk) {
        self.hidden_windows.take();
        let hidden = desk.mutter.hide_from_paint(Some(&off_limits::denied_content(desk).unwrap_or_default()));
        self.hidden_windows.replace(Some((hidden, desk.mutter.clone())));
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
