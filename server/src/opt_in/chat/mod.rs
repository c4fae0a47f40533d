//! Drives a chat app through its accessibility tree. `docs/chatgpt.md` has the promises.
//!
//! `page` says what a tree shows, and `exchange` which answer is ours; both are pure. `app` works the
//! window, `ledger` keeps what outlives a server, and `ask` puts them in order.

pub mod app;
pub mod ask;
mod exchange;
pub mod ledger;
pub mod page;
mod profile;
pub mod tools;

use agent_bridge_protocol::ErrorKind;

pub use self::profile::Profile;
use crate::base::failure::{Category, Code, Failure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChatError {
    AppNotRunning,
    AdapterBroken,
    SurfaceNotFound,
    SurfaceAmbiguous,
    ComposerNotFound,
    ComposerSetFailed,
    GenerationTimeout,
    GenerationCancelled,
    GenerationFailed,
    RateLimited,
    ConversationStale,
    ConversationNotFound,
    UserInterference,
    UnknownCommitState,
    OperationInProgress,
}

impl ChatError {
    fn parts(self) -> (Category, &'static str, &'static str) {
        use Category::*;
        match self {
            Self::AppNotRunning => (TargetNotFound, "APP_NOT_RUNNING", "Ask the user to start it."),
            Self::AdapterBroken => (
                PlatformAdapterFailure,
                "ADAPTER_BROKEN",
                "Ask the user to start it with --force-renderer-accessibility, with accessibility on.",
            ),
            Self::SurfaceNotFound => {
                (TargetNotFound, "SURFACE_NOT_FOUND", "chatgpt_health names what is missing.")
            }
            Self::SurfaceAmbiguous => {
                (TargetNotFound, "SURFACE_AMBIGUOUS", "Ask the user to close all but one.")
            }
            Self::ComposerNotFound => {
                (TargetNotFound, "COMPOSER_NOT_FOUND", "Ask the user to log in and open a chat.")
            }
            Self::ComposerSetFailed => (
                ExecutionFailure,
                "COMPOSER_SET_FAILED",
                "Look at the window, and ask the user about any text in it.",
            ),
            Self::GenerationTimeout => (
                Timeout,
                "GENERATION_TIMEOUT",
                "Repeat the call with its request_id to wait longer, or use chatgpt_cancel.",
            ),
            Self::GenerationCancelled => (ExecutionFailure, "GENERATION_CANCELLED", "Nothing to do."),
            Self::GenerationFailed => {
                (ExecutionFailure, "GENERATION_FAILED", "Look at the window before asking again.")
            }
            Self::RateLimited => (ExecutionFailure, "RATE_LIMITED", "Wait before asking again."),
            Self::ConversationStale => (
                TargetNotFound,
                "CONVERSATION_STALE",
                "Open that conversation again, or ask without a handle.",
            ),
            Self::ConversationNotFound => {
                (TargetNotFound, "CONVERSATION_NOT_FOUND", "Give a handle from an earlier reply.")
            }
            Self::UserInterference => (
                ExecutionFailure,
                "USER_INTERFERENCE_DETECTED",
                "The user is at work in the app. Look at the window before going on.",
            ),
            Self::UnknownCommitState => (
                ExecutionFailure,
                "UNKNOWN_COMMIT_STATE",
                "Look at the window, and ask under a new request_id only if the prompt is not there.",
            ),
            Self::OperationInProgress => {
                (ExecutionFailure, "OPERATION_IN_PROGRESS", "Wait for it, or use chatgpt_cancel.")
            }
        }
    }

    pub fn because(self, message: impl Into<String>) -> Failure {
        let (category, code, hint) = self.parts();
        Failure::new(category, code, message, hint)
    }

    pub fn is(self, failure: &Failure) -> bool {
        failure.code == Code::new(self.parts().1)
    }
}

/// Gives the core's errors the codes that this toolset's callers know.
pub fn with_chat_code(failure: Failure) -> Failure {
    let trouble = match () {
        _ if failure.is(ErrorKind::UserInterference) => ChatError::UserInterference,
        _ if failure.code == Code::UNKNOWN_COMMIT_STATE => ChatError::UnknownCommitState,
        _ if failure.code == Code::REQUEST_IN_PROGRESS => ChatError::OperationInProgress,
        _ if [Code::NO_TREE, Code::NO_ACCESSIBILITY].contains(&failure.code) => ChatError::AdapterBroken,
        _ => return failure,
    };
    Failure { code: trouble.parts().1.into(), ..failure }
}
