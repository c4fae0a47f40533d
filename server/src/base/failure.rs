//! Why a tool failed, and the envelope that says so.

use std::borrow::Cow;
use std::fmt;

use agent_bridge_protocol::{self as protocol, ErrorKind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fields::{Effect, Field, Fields, Keep};

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Validation,
    UnsupportedCapability,
    MissingPermission,
    TargetNotFound,
    PlatformAdapterFailure,
    Timeout,
    ExecutionFailure,
    ConfigError,
}

/// The word by which callers tell one failure from another. Those that the server itself acts on are constants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Code(Cow<'static, str>);

impl Code {
    pub const ELEMENT_NOT_FOUND: Self = Self::new("element_not_found");
    pub const ELEMENT_UNREAD: Self = Self::new("element_unread");
    pub const EXTENSION_DISABLED: Self = Self::new("extension_disabled");
    pub const OTHER_BUILD: Self = Self::new("other_build");
    pub const EXTENSION_FAILED: Self = Self::new("extension_failed");
    pub const NO_ACCESSIBILITY: Self = Self::new("no_accessibility");
    pub const NO_TREE: Self = Self::new("no_tree");
    pub const REQUEST_IN_PROGRESS: Self = Self::new("request_in_progress");
    pub const SHELL_UNREACHABLE: Self = Self::new("shell_unreachable");
    pub const STALE_REF: Self = Self::new("stale_ref");
    pub const UNKNOWN_COMMIT_STATE: Self = Self::new("unknown_commit_state");
    pub const WINDOW_AMBIGUOUS: Self = Self::new("window_ambiguous");
    pub const WINDOW_NOT_FOUND: Self = Self::new("window_not_found");

    pub const fn new(word: &'static str) -> Self {
        Self(Cow::Borrowed(word))
    }
}

impl From<&'static str> for Code {
    fn from(word: &'static str) -> Self {
        Self::new(word)
    }
}

impl From<ErrorKind> for Code {
    fn from(kind: ErrorKind) -> Self {
        Self::new(kind.code())
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub category: Category,
    pub code: Code,
    pub message: String,
    /// Always has a hint, and says whether input was sent.
    pub details: Fields,
}

impl Failure {
    pub fn new(
        category: Category,
        code: impl Into<Code>,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        let failure = Self {
            category,
            code: code.into(),
            message: bounded(message.into()),
            details: Fields::default(),
        };
        failure.field(Field::Hint(bounded(hint.into()))).input_sent(false)
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        protocol::Error::invalid(message, hint).into()
    }

    /// Whether it has the code of this error of the plugin's.
    pub fn is(&self, kind: ErrorKind) -> bool {
        self.code == kind.into()
    }

    /// Adds a detail that only the caller reads.
    pub fn with(self, key: &str, value: impl Into<Value>) -> Self {
        self.field(Field::data(key, value))
    }

    pub fn field(mut self, field: Field) -> Self {
        self.details.set(field);
        self
    }

    /// Allows the details under `keys` to be copied to `place`.
    pub fn keep(mut self, place: Keep, keys: &[&str]) -> Self {
        self.details.keep(place, keys);
        self
    }

    /// Says whether any input reached the desktop. None means that this is not known.
    pub fn input_sent(self, sent: impl Into<Option<bool>>) -> Self {
        self.field(Field::InputSent(sent.into()))
    }

    pub fn hint(&self) -> &str {
        self.details.hint().unwrap_or_default()
    }

    pub fn envelope(&self, command: &str) -> Value {
        json!({ "status": "error", "meta": meta(command), "error": self })
    }
}

/// Errors quote what they were given, which can be megabytes.
fn bounded(text: String) -> String {
    const KEPT_BYTES: usize = 1_000;
    if text.len() <= 2 * KEPT_BYTES {
        return text;
    }
    let (start, end) =
        (text.floor_char_boundary(KEPT_BYTES), text.ceil_char_boundary(text.len() - KEPT_BYTES));
    format!("{}…{}", &text[..start], &text[end..])
}

pub fn success_envelope(command: &str, data: Value) -> Value {
    json!({ "status": "success", "meta": meta(command), "data": data })
}

fn meta(command: &str) -> Value {
    json!({ "schema_version": 1, "command": command })
}

impl From<protocol::Error> for Failure {
    fn from(protocol::Error { kind, message, details }: protocol::Error) -> Self {
        use ErrorKind::*;
        let category = match kind {
            InvalidArgument | OutOfBounds | UnknownKey | CannotWrite => Category::Validation,
            Untypeable | Unsupported | NeedsForeground | RecorderUnavailable => {
                Category::UnsupportedCapability
            }
            Stopped | Locked | ReadOnly | ToolDenied | AppDenied | CallerDenied | ConsentRefused
            | UserOnly | PromptOpen | ClipboardWithheld => Category::MissingPermission,
            NoSuchWindow | NoSuchMonitor | NoSuchWorkspace | NoSuchApp | NoSuchClipboardType => {
                Category::TargetNotFound
            }
            Detached | Faulted | Unreachable => Category::PlatformAdapterFailure,
            DeadlineExceeded | NotResponding | PasteNotRead | NoWindowAppeared => Category::Timeout,
            Busy | Cancelled | UserInterference | UserInApp | TurnLost | FocusMoved | PointerBlocked
            | Covered | WindowMoved | ModifierHeld | ClipboardTooLarge | AlreadyRecording | NotRecording
            | RecordingFailed | DiskFull | Failed => Category::ExecutionFailure,
        };
        let mut failure = Self::new(category, kind, message, details.hint).input_sent(details.input_sent);
        if let Some(grant) = details.queue {
            failure = failure.with("queue", grant.to_json());
        }
        if let Some(by) = details.stopped_by {
            failure = failure.with("stopped_by", json!(by));
        }
        match details.done.zip(details.total) {
            Some((done, total)) if details.input_sent == Some(true) => failure
                .field(Field::Effect(Effect::Partial))
                .with("done", done)
                .with("total", total)
                .keep(Keep::InTrace, &["done", "total"]),
            _ => failure,
        }
    }
}
