//! Implements `--trace`. It records each action as a line that `replay` can run, with a screenshot, and
//! writes an HTML page that shows them.

mod keys;
mod page;
mod portable;
mod secrets;
mod typed;

use std::fs::{DirBuilder, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use agent_bridge_imaging::{Budget, Format, Picture, Size};
use agent_bridge_protocol::{Capture, Point, Window, limits, output_file, tools};
use serde_json::{Value, json};
use tokio::time::Instant;

pub use self::portable::NamedElement;
use self::secrets::StepFacts;
pub use self::secrets::escape_parameters;
use self::typed::TypingHistory;
use crate::base::failure::{Category, Failure, Result};
use crate::base::reply::Reply;
use crate::base::secret::Secret;
use crate::base::store::Store;
use crate::base::{Arguments, blocking};
use crate::link::Job;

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

/// The call of one tool, as far as a trace needs to know it.
pub struct TracedStep<'a> {
    pub tool: &'static str,
    pub arguments: &'a Secret<Arguments>,
    /// The names of the arguments whose type is `Secret`.
    pub secret_arguments: &'static [String],
}

/// What a tool finds out while it runs. A trace needs it to make the step portable, and to keep secrets out.
#[derive(Default)]
pub struct Findings {
    /// The elements that the step's arguments named, in order.
    pub elements: Vec<NamedElement>,
    /// The step's points, on the stage.
    pub points: Vec<Point>,
    /// The keysyms that it pressed.
    pub keysyms: Vec<u32>,
    /// Its text was a number or an option of a list, so it is no secret.
    pub text_is_choice: bool,
    /// Its `app` argument named an installed app.
    pub app_is_installed: bool,
}

/// A step that is running, and will be written to the trace.
pub struct RunningStep<'a> {
    trace: Trace,
    step: TracedStep<'a>,
    windows: Vec<Window>,
    start: Instant,
}

/// A step that has ended.
struct FinishedStep {
    trace: Trace,
    tool: &'static str,
    arguments: Secret<Arguments>,
    facts: StepFacts,
    outcome: (&'static str, Value),
    ms: u64,
}

impl Trace {
    /// Creates a trace in `folder`, or continues the one that is there.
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

    /// Call this before the step runs, while the windows that it names are still open.
    pub async fn begin<'a>(&self, step: TracedStep<'a>, job: &Job) -> RunningStep<'a> {
        let windows = match NAMING.iter().any(|argument| step.arguments.expose().contains_key(*argument)) {
            true => job.link.shell.reach(|bridge| async move { bridge.list_windows().await }).await.ok(),
            false => None,
        };
        let windows = windows.map(|(_, all)| all).unwrap_or_default();
        RunningStep { trace: self.clone(), step, windows, start: Instant::now() }
    }

    fn file(&self, name: &str) -> io::Result<File> {
        File::options().read(true).append(true).create(true).mode(0o600).open(self.folder.join(name))
    }

    /// Runs `work` on the history of what this trace has typed, and saves the history again. `earlier` is the
    /// trace's lines so far. Without a store, the history starts empty.
    fn with_typed<T>(
        &self,
        earlier: &[&[u8]],
        store: Option<&Store>,
        work: impl Fn(&mut TypingHistory) -> T,
    ) -> T {
        let trace = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let lend = |known: Option<TypingHistory>| {
            let mut typed = known.filter(|_| !earlier.is_empty()).unwrap_or_default();
            // Lines that the history has not seen are from another login or an older release. If one has a
            // parameter, unknown text was typed.
            let has_parameter = |line: &&[u8]| line.windows(2).any(|pair| pair == b"${");
            typed.has_gaps |= earlier.iter().skip(typed.lines).any(has_parameter);
            (typed.trace, typed.lines) = (trace.clone(), earlier.len() + 1);
            (work(&mut typed), typed)
        };
        let stored = store.and_then(|store| {
            let update = store.update::<TypingHistory, _>(|contents| {
                let place = contents.entries.iter().position(|(_, typed)| typed.trace == trace);
                let (result, typed) = lend(place.map(|place| contents.entries.remove(place).1));
                contents.entries.push((0, typed));
                result
            });
            update.ok()
        });
        stored.unwrap_or_else(|| lend(None).0)
    }

    fn append(
        &self,
        finished: &FinishedStep,
        capture: Option<Capture>,
        store: Option<&Store>,
    ) -> io::Result<()> {
        let FinishedStep { tool, facts, outcome: (key, outcome), ms, .. } = finished;
        // Lock the file, because several command-line calls can write to one trace.
        let (mut lines, mut bytes) = (self.file(LINES)?, Vec::new());
        lines.lock()?;
        lines.read_to_end(&mut bytes)?;
        let earlier: Vec<_> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
        let number = earlier.len() + 1;
        let arguments = if self.keeps_text {
            let mut arguments = finished.arguments.expose().clone();
            arguments.values_mut().for_each(escape_parameters);
            arguments
        } else {
            self.with_typed(&earlier, store, |typed| {
                secrets::parametrized(finished.arguments.expose().clone(), number, facts, typed)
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

impl RunningStep<'_> {
    /// Writes the step's line and picture, and passes its outcome on.
    pub async fn finish(self, findings: Findings, outcome: Result<Reply>, job: &Job) -> Result<Reply> {
        let finished = self.into_finished(findings, &outcome);
        let store = tokio::time::timeout(limits::APP_RESPONSE.get(), job.store());
        let (capture, store) = tokio::join!(screen(job), store);
        let store = store.ok().and_then(Result::ok);
        // The action has happened, so a failure to write it down is only a note.
        let error =
            blocking(move || Ok(finished.trace.append(&finished, capture, store.as_ref()).err())).await?;
        outcome
            .map(|reply| reply.notes(error.map(|error| format!("this is missing from the trace: {error}"))))
    }

    fn into_finished(self, findings: Findings, outcome: &Result<Reply>) -> FinishedStep {
        let (Self { trace, step, windows, start }, succeeded) = (self, outcome.is_ok());
        let given = step.arguments.expose().clone();
        FinishedStep {
            tool: step.tool,
            arguments: Secret::new(portable::arguments(
                given,
                &windows,
                &findings.elements,
                &findings.points,
            )),
            facts: StepFacts {
                succeeded,
                secret_arguments: if succeeded && findings.text_is_choice {
                    &[]
                } else {
                    step.secret_arguments
                },
                launched: succeeded && findings.app_is_installed,
                keysyms: findings.keysyms,
                windows,
            },
            outcome: match (outcome, trace.keeps_text) {
                (Ok(reply), true) => ("result", json!(reply.fields)),
                (Ok(reply), false) => ("result", secrets::result_without_text(reply)),
                (Err(failure), true) => ("error", json!(failure)),
                (Err(failure), false) => ("error", secrets::error_without_text(failure)),
            },
            ms: start.elapsed().as_millis() as u64,
            trace,
        }
    }
}

async fn screen(job: &Job) -> Option<Capture> {
    job.check_allowed(tools::SCREENSHOT).ok()?;
    let bridge = job.link.shell.existing_proxy().await?;
    let capture = async { bridge.capture_area(bridge.get_layout().await?.stage(), true).await };
    tokio::time::timeout(limits::APP_RESPONSE.get(), capture).await.ok()?.ok()
}
