//! `--trace`: each action as a line that `replay` can run, with a picture, and a page to read them on.

mod page;
mod portable;
pub mod replay;
mod secrets;

use std::fs::{DirBuilder, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use agent_bridge_protocol::{Capture, output_file};
use serde_json::{Value, json};
use tokio::time::Instant;

pub use self::portable::Found;
use self::secrets::Secrets;
use crate::failure::{Category, Failure, Result};
use crate::imaging::{Budget, Format, Picture, Size};
use crate::tools::{Arguments, Call, Reply, Step, blocking};

pub const VERSION: u64 = 1;
pub const LINES: &str = "trace.jsonl";
const PAGE: &str = "index.html";
const PICTURE_EDGE: u32 = 1_280;
const PICTURE_QUALITY: u8 = 70;

#[derive(Clone)]
pub struct Trace {
    folder: PathBuf,
    /// None if typed text is to be kept.
    secrets: Option<Arc<Mutex<Secrets>>>,
}

struct Event {
    tool: &'static str,
    arguments: Arguments,
    types: bool,
    outcome: (&'static str, Value),
    ms: u64,
    capture: Option<Capture>,
}

impl Trace {
    /// Continues a trace that is already there.
    pub fn open(folder: &Path, keeps_text: bool) -> Result<Self> {
        let trace = Self { folder: folder.to_owned(), secrets: (!keeps_text).then(Arc::default) };
        let check = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            for (name, start) in [(LINES, "{\"v\":"), (PAGE, page::HEAD.lines().next().unwrap_or_default())] {
                let first = File::open(folder.join(name))
                    .ok()
                    .and_then(|file| BufReader::new(file).lines().next())
                    .transpose()?;
                if first.is_some_and(|line| !line.starts_with(start)) {
                    return Err(io::Error::other(format!("its {name} holds something else")));
                }
            }
            trace.file(LINES).map(drop)
        };
        check().map_err(|error| {
            let message = format!("cannot keep a trace in {folder:?}: {error}");
            Failure::new(Category::ConfigError, "cannot_write", message, "Give --trace a new folder.")
        })?;
        Ok(trace)
    }

    fn file(&self, name: &str) -> io::Result<File> {
        File::options().read(true).append(true).create(true).mode(0o600).open(self.folder.join(name))
    }

    fn append(
        &self,
        Event { tool, mut arguments, types, outcome: (key, mut outcome), ms, capture }: Event,
    ) -> io::Result<()> {
        // Command-line calls share a trace.
        let mut lines = self.file(LINES)?;
        lines.lock()?;
        let number = BufReader::new(&lines).split(b'\n').count() + 1;
        arguments.values_mut().for_each(replay::escape_parameters);
        if let Some(secrets) = &self.secrets {
            let mut secrets = secrets.lock().unwrap_or_else(PoisonError::into_inner);
            secrets.parametrize(&mut arguments, number, types);
            secrets.scrub(&mut outcome);
        }
        let time = humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string();
        let mut line = json!({ "v": VERSION, "tool": tool, "arguments": arguments, key: outcome, "time": time, "ms": ms });
        if let Some(name) = capture.and_then(|capture| self.save_picture(capture, number)) {
            line["picture"] = name.into();
        }
        lines.write_all(format!("{line}\n").as_bytes())?;
        let mut page = self.file(PAGE)?;
        let head = if page.metadata()?.len() == 0 { page::HEAD } else { "" };
        page.write_all(format!("{head}{}", page::section(number, &line)).as_bytes())
    }

    fn save_picture(&self, capture: Capture, number: usize) -> Option<String> {
        let stage =
            Size { width: capture.region.width.unsigned_abs(), height: capture.region.height.unsigned_abs() };
        let picture =
            Picture::of_capture(capture, stage.fitted(Budget::Within(Size::square(PICTURE_EDGE)))).ok()?;
        let name = format!("step-{number:04}.jpg");
        output_file::save(
            &self.folder.join(&name),
            &picture.encode(Some(Format::Jpeg), PICTURE_QUALITY).ok()?.bytes,
        )
        .ok()?;
        Some(name)
    }
}

/// Runs a step, and keeps it if it acts or waits. A run's steps are kept one by one.
pub async fn around(step: &Step, call: &Call, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    let is_kept = step.acts() || step.entry.name == "wait";
    let Some(trace) = call.server.trace.clone().filter(|_| is_kept) else { return work.await };
    let names_an_id = step.arguments.contains_key("id") || step.arguments.contains_key("window");
    let windows = match names_an_id {
        true => call
            .server
            .shell
            .reach(|bridge| async move { bridge.list_windows().await })
            .await
            .map(|(_, all)| all)
            .unwrap_or_default(),
        false => Vec::new(),
    };
    let start = Instant::now();
    let outcome = work.await;
    let (ms, notes) = (start.elapsed().as_millis() as u64, call.notes().clone());
    let event = Event {
        tool: step.entry.name,
        arguments: portable::arguments(step.arguments.clone(), &windows, &notes.elements, &notes.points),
        types: step.acts()
            && !(step.entry.name == "set_value"
                && outcome.is_ok()
                && notes.elements.first().is_some_and(|element| element.is_choice)),
        outcome: match &outcome {
            Ok(reply) => ("result", reply.data.clone().into()),
            Err(failure) => ("error", json!(failure)),
        },
        ms,
        capture: screen(call).await,
    };
    // The action has happened, whatever keeps it out of the trace.
    let unkept = blocking(move || Ok(trace.append(event).err())).await?;
    outcome.map(|reply| reply.notes(unkept.map(|error| format!("this is missing from the trace: {error}"))))
}

async fn screen(call: &Call) -> Option<Capture> {
    call.check_allowed("screenshot").ok()?;
    let bridge = call.server.shell.existing_link().await?;
    let capture = async { bridge.capture_area(bridge.get_layout().await.ok()?.stage(), true).await.ok() };
    tokio::time::timeout(agent_bridge_protocol::limits::APP_RESPONSE.get(), capture).await.ok()?
}
