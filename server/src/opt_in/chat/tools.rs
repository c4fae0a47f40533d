//! The `chatgpt` toolset: a conversation with the user's own chat app.

use std::time::Duration;

use agent_bridge_protocol::{Access, limits, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::app::{self, App};
use super::ask::{self, Ask, through_gate};
use super::ledger::{self, Ledger};
use super::{ChatError, Profile, with_chat_code};
use crate::base::failure::{Failure, Result};
use crate::base::fields::Keep;
use crate::base::naming;
use crate::base::paging::page;
use crate::base::reply::Reply;
use crate::base::secret::Secret;
use crate::link::BridgeProxy;
use crate::link::requests::{self, Claim};
use crate::tools::{Behavior, Call, GateUse, SelfGatedTool, ToolSpec};

const DEFAULT_TIMEOUT_MS: u32 = 180_000;
const PROMPT_CHARS: usize = 200_000;
const ID_CHARS: usize = 128;
const DEFAULT_CONVERSATIONS: usize = 50;

pub fn specs() -> Vec<ToolSpec> {
    vec![
        ToolSpec::self_gated::<Health>(),
        ToolSpec::self_gated::<NewChat>(),
        ToolSpec::self_gated::<AskTool>(),
        ToolSpec::self_gated::<Continue>(),
        ToolSpec::self_gated::<Cancel>(),
        ToolSpec::self_gated::<ListConversations>(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct RequestId {
    /// At most 128 characters. A repeat with this id sends nothing, and returns the first call's answer.
    request_id: Option<String>,
}

impl RequestId {
    fn checked(self) -> Result<Option<String>> {
        let length = self.request_id.as_ref().map_or(0, |id| id.chars().count());
        limits::check_size("request_id", length, ID_CHARS, "characters")?;
        Ok(self.request_id.filter(|id| !id.is_empty()))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Prompt {
    /// The text to send; at most 200,000 characters.
    prompt: Secret,
    /// From an earlier reply. The app must still show that conversation, as it was left.
    conversation_handle: Option<String>,
    /// How long to wait for the answer; default 180000.
    #[schemars(range(min = 1, max = 3_600_000))]
    timeout_ms: Option<u32>,
    #[serde(flatten)]
    id: RequestId,
}

impl Prompt {
    async fn ask(self, tool: &'static str, new_chat: bool, call: &Call) -> Result<Reply> {
        limits::check_size("prompt", self.prompt.expose().chars().count(), PROMPT_CHARS, "characters")?;
        if self.prompt.expose().trim().is_empty() {
            return Err(Failure::invalid("prompt is empty", "Give some text."));
        }
        let handle = self.conversation_handle.filter(|handle| !handle.is_empty());
        if new_chat && handle.is_some() {
            return Err(Failure::invalid(
                "new_chat does not go with conversation_handle",
                "Give one of them.",
            ));
        }
        let ask = Ask { tool, prompt: self.prompt, handle, new_chat, request_id: self.id.checked()? };
        call.job.allow(Duration::from_millis(self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into()));
        call.progress
            .each_second(call.job.deadline(), "waiting for the answer", ask.run(call))
            .await
            .map_err(with_chat_code)
    }
}

/// Send a prompt in the ChatGPT desktop app, and wait for its answer. By default, in the chat that is open.
#[derive(Deserialize, JsonSchema)]
struct AskTool {
    #[serde(flatten)]
    prompt: Prompt,
    /// Open an empty chat first.
    new_chat: Option<bool>,
}

impl SelfGatedTool for AskTool {
    const NAME: &str = tools::CHATGPT_ASK;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        self.prompt.ask(Self::NAME, self.new_chat == Some(true), call).await
    }
}

/// Send a further prompt in a conversation, and wait for its answer.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["prompt", "conversation_handle"]))]
struct Continue {
    #[serde(flatten)]
    prompt: Prompt,
}

impl SelfGatedTool for Continue {
    const NAME: &str = tools::CHATGPT_CONTINUE;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        if self.prompt.conversation_handle.as_ref().is_none_or(String::is_empty) {
            return Err(Failure::invalid("conversation_handle is empty", "Give one from an earlier reply."));
        }
        self.prompt.ask(Self::NAME, false, call).await
    }
}

/// Open an empty chat, and get its handle.
#[derive(Deserialize, JsonSchema)]
struct NewChat {
    #[serde(flatten)]
    id: RequestId,
}

impl SelfGatedTool for NewChat {
    const NAME: &str = tools::CHATGPT_NEW_CHAT;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        let (id, status) =
            (self.id.checked()?, ask::check_may_act(Self::NAME, &[app::CLICKING], call).await?);
        let open = async |bridge: BridgeProxy| {
            let mut ledger = Ledger::take(&status, call.server.opt_in::<Profile>())?;
            let mut app = App::find(call, &bridge).await?;
            app.check_free("")?;
            app.start_new_chat().await?;
            let handle = ledger.handle_for(&[])?;
            ledger.remember(&handle, &[])?;
            Ok(Reply::new(
                json!({ "ok": true, "conversation_handle": handle, "adapter": call.server.opt_in::<Profile>().name })).keep(Keep::InRecord, ask::LASTING_KEYS))
        };
        let work = async { through_gate(Self::NAME, Access::Act, call, open).await.map_err(with_chat_code) };
        let Some(id) = id else { return work.await };
        let asked = ask::identity(Self::NAME, "new chat", json!([Self::NAME]));
        match requests::claim(&id, asked, &call.job).await.map_err(with_chat_code)? {
            Claim::Answered(outcome) => outcome.map_err(with_chat_code),
            // A cut-off request is safe to run again, because opening a new chat does nothing if the chat is
            // empty.
            Claim::New(request) | Claim::CutOff(request, _) => request.record(work).await,
        }
    }
}

/// Stop the answer that is being written, and end the call that waits for it.
#[derive(Deserialize, JsonSchema)]
struct Cancel {}

impl SelfGatedTool for Cancel {
    const NAME: &str = tools::CHATGPT_CANCEL;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;
    const BEHAVIOR: Behavior = Behavior { ends_other_calls: true, ..Behavior::DEFAULT };

    async fn run(self, call: &Call) -> Result<Reply> {
        let cancel = async |bridge: BridgeProxy| {
            call.job.check_allowed(app::CLICKING)?;
            let had_caller =
                ledger::cancel_holder(&bridge.get_status().await?, call.server.opt_in::<Profile>())?;
            let was_generating = App::find(call, &bridge).await?.stop_generating().await?;
            Ok(Reply::new(json!({ "ok": true, "cancelled": had_caller || was_generating })))
        };
        through_gate(Self::NAME, Access::Act, call, cancel).await.map_err(with_chat_code)
    }
}

/// Check that the ChatGPT desktop app can be driven: its mode, and any part of the profile that is missing.
#[derive(Deserialize, JsonSchema)]
struct Health {}

impl SelfGatedTool for Health {
    const NAME: &str = tools::CHATGPT_HEALTH;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        let examine = async |bridge: BridgeProxy| {
            let reply = Reply::new(json!({ "adapter": call.server.opt_in::<Profile>().name }));
            let App { window, page, .. } = match App::find(call, &bridge).await.map_err(with_chat_code) {
                Ok(app) => app,
                Err(failure) => {
                    let missing =
                        Vec::from_iter(ChatError::AppNotRunning.is(&failure).then_some("window_class"));
                    return Ok(reply
                        .with("ok", false)
                        .with("missing", missing)
                        .with("problem", json!(failure)));
                }
            };
            let has_spoken = |is_users| page.messages.iter().any(|message| message.is_users == is_users);
            // Each part, whether it shows, and whether it has to in this state.
            let parts = [
                ("composer_role", page.composer.is_some(), true),
                ("new_chat", page.new_chat.is_some(), true),
                ("mode", page.mode.is_some(), true),
                ("send", page.send.is_some(), !page.is_generating && !page.draft.is_empty()),
                ("stop", page.stop.is_some(), page.is_generating),
                ("user_said", has_spoken(true), has_spoken(false)),
                (
                    "assistant_said",
                    has_spoken(false),
                    has_spoken(true) && !page.is_generating && page.banners.is_empty(),
                ),
                ("conversation_role", !page.conversations.is_empty(), false),
            ];
            let absent = |is_due: bool| {
                Vec::from_iter(parts.iter().filter(|part| !part.1 && part.2 == is_due).map(|part| part.0))
            };
            Ok(reply
                .with("ok", absent(true).is_empty())
                .with("window", window)
                .with("mode", page.mode.as_deref().map(naming::shortened))
                .with("generating", page.is_generating)
                .with("has_draft", !page.draft.is_empty())
                .with("missing", absent(true))
                .with("not_seen", absent(false)))
        };
        through_gate(Self::NAME, Access::Read, call, examine).await
    }
}

/// List the titles in the app's sidebar.
#[derive(Deserialize, JsonSchema)]
struct ListConversations {
    /// How many titles; default 50.
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
}

impl SelfGatedTool for ListConversations {
    const NAME: &str = tools::CHATGPT_LIST_CONVERSATIONS;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        let list = async |bridge: BridgeProxy| {
            let titles = App::find(call, &bridge).await?.page.conversations;
            let wanted = titles.iter().take(self.limit.unwrap_or(DEFAULT_CONVERSATIONS));
            let (shown, _) = page(wanted.map(|title| json!({ "title": naming::shortened(title) })), 0);
            Ok(Reply::new(
                json!({ "ok": true, "truncated": shown.len() < titles.len(), "conversations": shown }),
            ))
        };
        through_gate(Self::NAME, Access::Read, call, list).await.map_err(with_chat_code)
    }
}
