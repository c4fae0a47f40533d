//! `--trace`: each action as a line that `replay` can run, with a picture, and a page to read them on.

mod keys;
mod page;
mod portable;
mod secrets;
mod typed;

use std::fs::{DirBuilder, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use agent_bridge_protocol::{Capture, Window, limits, output_file};
use serde_json::{Value, json};
use tokio::time::Instant;

pub use self::portable::Found;
use self::secrets::Facts;
pub use self::secrets::escape_parameters;
use self::typed::Typed;
use crate::base::failure::{Category, Failure, Result};
use crate::base::imaging::{Budget, Format, Picture, Size};
use crate::base::reply::Reply;
use crate::base::store::Store;
use crate::base::{Arguments, blocking};
use crate::tools::{Call, Step};

pub const VERSION: u64 = 1;
pub const LINES: &str = "trace.jsonl";
const PAGE: &str = "index.html";
const PICTURE_EDGE: u32 = 1_280;
const PICTURE_QUALITY: u8 = 70;
/// The arguments with which a step names a window or an element.
const NAMING: [&str; 8] = ["id", "window", "app", "title", "ref", "path", "name", "role"];

#[derive(Clone)]
pub struct Trace {
    folder: PathBuf,
    keeps_text: bool,
}

/// A step that is running, and will be kept.
pub struct Pending {
    trace: Trace,
    windows: Vec<Window>,
    start: Instant,
}

/// A step that has ended.
pub struct Event {
    trace: Trace,
    tool: &'static str,
    arguments: Arguments,
    facts: Facts,
    outcome: (&'static str, Value),
    ms: u64,
}

impl Trace {
    /// Continues a trace that is already there.
    pub fn open(folder: &Path, keeps_text: bool) -> Result<Self> {
        let trace = Self { folder: folder.to_owned(), keeps_text };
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

    /// Lends `work` what was typed in the trace's `earlier` lines, as far as the desktop's store knows that.
    fn with_typed<T>(&self, earlier: &[&[u8]], store: Option<&Store>, work: impl Fn(&mut Typed) -> T) -> T {
        let trace = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let lend = |known: Option<Typed>| {
            let mut typed = known.filter(|_| !earlier.is_empty()).unwrap_or_default();
            // Lines that it has not seen are from another login, or from an older release.
            let has_parameter = |line: &&[u8]| line.windows(2).any(|pair| pair == b"${");
            typed.has_gaps |= earlier.iter().skip(typed.lines).any(has_parameter);
            (typed.trace, typed.lines) = (trace.clone(), earlier.len() + 1);
            (work(&mut typed), typed)
        };
        let stored = store.and_then(|store| {
            let update = store.update::<Typed, _>(|contents| {
                let place = contents.entries.iter().position(|(_, typed)| typed.trace == trace);
                let (result, typed) = lend(place.map(|place| contents.entries.remove(place).1));
                contents.entries.push((0, typed));
                result
            });
            update.ok()
        });
        stored.unwrap_or_else(|| lend(None).0)
    }

    fn append(&self, event: &Event, capture: Option<Capture>, store: Option<&Store>) -> io::Result<()> {
        let Event { tool, facts, outcome: (key, outcome), ms, .. } = event;
        // Command-line calls share a trace.
        let (mut lines, mut bytes) = (self.file(LINES)?, Vec::new());
        lines.lock()?;
        lines.read_to_end(&mut bytes)?;
        let earlier: Vec<_> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
        let number = earlier.len() + 1;
        let arguments = if self.keeps_text {
            let mut arguments = event.arguments.clone();
            arguments.values_mut().for_each(escape_parameters);
            arguments
        } else {
            self.with_typed(&earlier, store, |typed| {
                secrets::parametrized(event.arguments.clone(), number, facts, typed)
            })
        };
        let time = humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string();
        let mut line = json!({ "v": VERSION, "tool": tool, "arguments": arguments, *key: outcome, "time": time, "ms": ms });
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

impl Pending {
    /// None unless the step acts or waits, and there is a trace.
    pub async fn begin(step: &Step, call: &Call) -> Option<Self> {
        let trace = call.server.trace.clone().filter(|_| step.acts() || step.entry.name == "wait")?;
        let windows = match NAMING.iter().any(|argument| step.arguments.contains_key(*argument)) {
            true => call.server.shell.reach(|bridge| async move { bridge.list_windows().await }).await.ok(),
            false => None,
        };
        Some(Self { trace, windows: windows.map(|(_, all)| all).unwrap_or_default(), start: Instant::now() })
    }

    /// Call this while the call still has the step's notes.
    pub fn end(self, step: &Step, call: &Call, outcome: &Result<Reply>) -> Event {
        let (Self { trace, windows, start }, tool) = (self, step.entry.name);
        let (notes, succeeded) = (call.notes().clone(), outcome.is_ok());
        let is_choice = tool == "set_value"
            && succeeded
            && notes.elements.first().is_some_and(|element| element.is_choice);
        let keysyms = outcome.as_ref().ok().and_then(|reply| reply.data.get("keysyms").cloned());
        Event {
            tool,
            arguments: portable::arguments(step.arguments.clone(), &windows, &notes.elements, &notes.points),
            facts: Facts {
                succeeded,
                enters_text: step.acts() && !is_choice,
                launched: tool == "launch_app" && succeeded,
                keysyms: keysyms.and_then(|keysyms| serde_json::from_value(keysyms).ok()).unwrap_or_default(),
                windows,
            },
            outcome: match (outcome, trace.keeps_text) {
                (Ok(reply), true) => ("result", reply.data.clone().into()),
                (Ok(reply), false) => ("result", secrets::result_without_text(&reply.data)),
                (Err(failure), true) => ("error", json!(failure)),
                (Err(failure), false) => ("error", secrets::error_without_text(failure)),
            },
            ms: start.elapsed().as_millis() as u64,
            trace,
        }
    }
}

/// Runs a step, and keeps it if it acts or waits. A run's steps are kept one by one.
pub async fn around(step: &Step, call: &Call, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    let pending = Pending::begin(step, call).await;
    let outcome = work.await;
    keep(pending.map(|pending| pending.end(step, call, &outcome)), call, outcome).await
}

/// Writes the event's line and picture, and passes the step's outcome on.
pub async fn keep(event: Option<Event>, call: &Call, outcome: Result<Reply>) -> Result<Reply> {
    let Some(event) = event else { return outcome };
    let store = tokio::time::timeout(limits::APP_RESPONSE.get(), call.store());
    let (capture, store) = tokio::join!(screen(call), store);
    let store = store.ok().and_then(Result::ok);
    // The action has happened, whatever keeps it out of the trace.
    let unkept = blocking(move || Ok(event.trace.append(&event, capture, store.as_ref()).err())).await?;
    outcome.map(|reply| reply.notes(unkept.map(|error| format!("this is missing from the trace: {error}"))))
}

async fn screen(call: &Call) -> Option<Capture> {
    call.check_allowed("screenshot").ok()?;
    let bridge = call.server.shell.existing_link().await?;
    let capture = async { bridge.capture_area(bridge.get_layout().await?.stage(), true).await };
    tokio::time::timeout(limits::APP_RESPONSE.get(), capture).await.ok()?.ok()
}
