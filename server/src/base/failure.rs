//! Why a tool failed, and the envelope that says so.

use std::borrow::Cow;

use agent_bridge_protocol::{self as protocol, ErrorKind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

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

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub category: Category,
    pub code: Cow<'static, str>,
    pub message: String,
    /// Always has `hint` and `input_sent`.
    pub details: Box<Map<String, Value>>,
}

impl Failure {
    pub fn new(
        category: Category,
        code: &'static str,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        let failure =
            Self { category, code: code.into(), message: bounded(message.into()), details: Box::default() };
        failure.with("hint", bounded(hint.into())).with("input_sent", false)
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        protocol::Error::invalid(message, hint).into()
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.to_owned(), value.into());
        self
    }

    pub fn hint(&self) -> &str {
        self.details.get("hint").and_then(Value::as_str).unwrap_or_default()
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
            Untypeable | Unsupported | RecorderUnavailable => Category::UnsupportedCapability,
            Stopped | Locked | ReadOnly | ToolDenied | AppDenied | CallerDenied | ConsentRefused
            | UserOnly | PromptOpen | ClipboardWithheld => Category::MissingPermission,
            NoSuchWindow | NoSuchMonitor | NoSuchWorkspace | NoSuchApp | NoSuchClipboardType => {
                Category::TargetNotFound
            }
            Detached | Faulted | Unreachable => Category::PlatformAdapterFailure,
            DeadlineExceeded | NotResponding | PasteNotRead | NoWindowAppeared => Category::Timeout,
            Busy | Cancelled | UserInterference | TurnLost | FocusMoved | PointerBlocked | Covered
            | WindowMoved | ModifierHeld | ClipboardTooLarge | AlreadyRecording | NotRecording
            | RecordingFailed | DiskFull | Failed => Category::ExecutionFailure,
        };
        let mut failure =
            Self::new(category, kind.code(), message, details.hint).with("input_sent", details.input_sent);
        if let Some(grant) = details.queue {
            failure = failure.with("queue", grant.to_json());
        }
        if let Some(by) = details.stopped_by {
            failure = failure.with("stopped_by", json!(by));
        }
        match details.done.zip(details.total) {
            Some((done, total)) if details.input_sent == Some(true) => {
                failure.with("effect", "partial").with("done", done).with("total", total)
            }
            _ => failure,
        }
    }
}
