//! Sends one prompt and waits for its answer. The input lock is held only while the prompt is sent.

use std::time::Duration;

use agent_bridge_protocol::{Access, ErrorKind, Intent, Status, limits};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::app::{self, App};
use super::exchange::{PageBeforeSending, PromptStatus};
use super::ledger::Ledger;
use super::{ChatError, Profile};
use crate::base::failure::Result;
use crate::base::fields::Keep;
use crate::base::folders;
use crate::base::paging::fitting;
use crate::base::reply::Reply;
use crate::base::secret::Secret;
use crate::elements::Poller;
use crate::link::BridgeProxy;
use crate::link::requests::{self, Claim, Request, RequestIdentity};
use crate::tools::Call;

/// The shortest time between reads of the page, because reading a long conversation keeps the app busy.
const LEAST_PAUSE: Duration = Duration::from_millis(200);
/// How long the app gets to show a prompt that was sent.
const APPEAR_LIMIT: Duration = Duration::from_secs(10);
/// How long an error must stay on the page before it is reported. While the app redraws, two reads in a row
/// can both be wrong.
const ERROR_SETTLE_TIME: Duration = Duration::from_millis(500);
const TEXT_BUDGET: usize = limits::RESULT_BYTES - 3_000;

/// The keys of a chat reply or failure that hold no message text, and so may be kept in the request's record.
pub const LASTING_KEYS: &[&str] = &["ok", "prompt_sent", "conversation_handle"];

pub struct Ask {
    pub tool: &'static str,
    pub prompt: Secret,
    pub handle: Option<String>,
    pub new_chat: bool,
    pub request_id: Option<String>,
}

/// Kept with the request before the prompt is sent, so that a repeat can look for it.
#[derive(Serialize, Deserialize)]
struct Sending {
    handle: String,
    baseline: PageBeforeSending,
}

pub async fn through_gate<F: Future<Output = Result<Reply>>>(
    tool: &str,
    access: Access,
    call: &Call,
    work: impl FnOnce(BridgeProxy) -> F,
) -> Result<Reply> {
    let outcome = call.job.bounded(call.job.through_gate(Intent::new(tool, access), work)).await;
    call.job.leave_order();
    outcome
}

/// Checks the policy up front, so that a call is not refused only after a long wait. `steps` are the tools
/// whose work the call does.
pub async fn check_may_act(tool: &str, steps: &[&str], call: &Call) -> Result<Status> {
    let (bridge, status) = call.job.status().await?;
    let policy = &call.server.link.policy;
    let check = |tool: &str| policy.check_tool(tool, Some(&status));
    let admitted = bridge.admit(Access::Act).await.map(drop).map_err(Into::into);
    // Each refusal passes the gate, which gives it its line in the audit log.
    if let Err(refusal) = policy.check_limits(tool, true).and(admitted).and(check(tool)) {
        through_gate(tool, Access::Act, call, async |_| Err(refusal)).await?;
    }
    if let Err(refusal) = steps.iter().copied().try_for_each(check) {
        requests::refuse(tool, refusal, &call.job).await?;
    }
    requests::scrub_old_files(&status).await;
    Ok(status)
}

/// Describes a chat call for the request store. Only a hash of `kind` survives logout.
pub fn identity(tool: &'static str, kind: &str, content: Value) -> RequestIdentity {
    RequestIdentity {
        tool,
        access: Access::Act,
        is_sensitive: false,
        steps: Vec::new(),
        shape: kind.into(),
        content: Secret::new(content),
    }
}

impl Ask {
    pub async fn run(self, call: &Call) -> Result<Reply> {
        let start = Instant::now();
        let status = check_may_act(self.tool, &[app::TYPING, app::CLICKING], call).await?;
        let (request, clue) = match &self.request_id {
            None => (None, None),
            Some(id) => {
                let content = json!(["chat", self.prompt.expose(), self.handle, self.new_chat]);
                match requests::claim(id, identity(self.tool, "chat", content), &call.job).await? {
                    Claim::Answered(outcome) => return outcome,
                    Claim::New(request) => (Some(request), None),
                    Claim::CutOff(request, clue) => (Some(request), Some(clue)),
                }
            }
        };
        let mut ledger = Ledger::take(&status, call.server.opt_in::<Profile>())?;
        let is_resumed = clue.is_some();
        let sending = match clue {
            Some(clue) => match serde_json::from_value(clue) {
                Ok(sending) => sending,
                Err(_) => return requests::refuse(self.tool, requests::cut_off(), &call.job).await,
            },
            None => self.send(call, &mut ledger, request.as_ref()).await?,
        };

        let mut was_seen = false;
        let wait = async |bridge: BridgeProxy| {
            let mut app = App::find(call, &bridge).await?;

            let text = await_answer(&mut app, &sending, &mut ledger, &mut was_seen, call).await?;
            let id = app
                .page
                .messages
                .last()
                .map(|last| requests::hash(format!("{:?} {}", last.object, last.digest()).as_bytes()));
            let reply = json!({
                "ok": true, "conversation_handle": sending.handle, "message_id": id.map(|id| format!("msg_{}", &id[..16])),
                "adapter": call.server.opt_in::<Profile>().name, "duration_ms": start.elapsed().as_millis() as u64,
            });
            let resumed =
                is_resumed.then(|| "an earlier call with this request_id had sent the prompt".to_owned());
            with_text(
                Reply::new(reply).keep(Keep::InRecord, LASTING_KEYS),
                &text,
                Vec::from_iter(resumed),
                &status,
            )
        };
        let outcome = through_gate(self.tool, Access::Read, call, wait).await.map_err(|failure| {
            let prompt_sent = if was_seen { true.into() } else { Value::Null };
            failure
                .input_sent(true)
                .with("prompt_sent", prompt_sent)
                .with("conversation_handle", &*sending.handle)
                .keep(Keep::InRecord, LASTING_KEYS)
        });
        // Record only final outcomes. After any other failure the answer may still come, so the request stays
        // open for a repeat to look for it.
        let ends = [ChatError::GenerationCancelled, ChatError::GenerationFailed, ChatError::RateLimited];
        let is_final = outcome.as_ref().err().is_none_or(|failure| ends.iter().any(|end| end.is(failure)));
        match request.filter(|_| is_final) {
            Some(request) => request.finish(outcome).await,
            None => outcome,
        }
    }

    async fn send(&self, call: &Call, ledger: &mut Ledger, request: Option<&Request>) -> Result<Sending> {
        let fingerprint =
            self.handle.as_deref().map(|handle| ledger.fingerprint(handle).cloned()).transpose()?;
        keep_pace(ledger, call).await?;
        let mut sent = None;
        let send = async |bridge: BridgeProxy| {
            let mut app = App::find(call, &bridge).await?;
            app.check_free(self.prompt.expose())?;
            if fingerprint.is_some_and(|fingerprint| !fingerprint.fits(&app.page.messages)) {
                return Err(ChatError::ConversationStale
                    .because("the app shows another conversation, or this one has gone on"));
            }
            if self.new_chat {
                app.start_new_chat().await?;
            }
            let handle = self.handle.clone().map_or_else(|| ledger.handle_for(&app.page.messages), Ok)?;
            let button = app.compose(self.prompt.expose()).await?;
            call.job.recheck_allowed(app::CLICKING, &bridge).await?;
            let sending =
                Sending { handle, baseline: PageBeforeSending::of(&app.page, self.prompt.expose()) };
            ledger.mark_sent()?;
            if let Some(request) = request {
                request.begin(json!(sending)).await?;
            }
            let sending = sent.insert(sending);
            app.click(button).await?;
            // Wait for the prompt to show while still holding the input lock, so that no other agent's input
            // comes between the click and its effect.
            app.await_until(APPEAR_LIMIT, |page| {
                sending.baseline.look(page, false) != PromptStatus::Unsent
                    || sending.baseline.new_banner(page).is_some()
            })
            .await?;
            Ok(Reply::default())
        };
        let noted = async |bridge: BridgeProxy| {
            let outcome = send(bridge).await;
            call.job.note_length(self.prompt.expose().chars().count());
            outcome
        };
        // Once the click has been tried, an error is ignored: only the page can show whether the prompt was
        // sent.
        let outcome = through_gate(self.tool, Access::Act, call, noted).await;
        sent.ok_or_else(|| outcome.err().unwrap_or_else(requests::cut_off).with("prompt_sent", false))
    }
}

async fn keep_pace(ledger: &Ledger, call: &Call) -> Result<()> {
    let pause = ledger.pause_left(Duration::from_millis(call.server.opt_in::<Profile>().pace_ms.into()));
    let end = Instant::now() + pause;
    if end >= call.job.deadline() {
        let failure = ChatError::RateLimited.because("the pause between prompts is longer than the timeout");
        return Err(failure.with("retry_after_ms", pause.as_millis() as u64).with("prompt_sent", false));
    }
    while Instant::now() < end {
        sleep_until(end.min(Instant::now() + LEAST_PAUSE)).await;
        ledger.check_cancelled()?;
    }
    Ok(())
}

/// What one read of the page shows. It counts only once it has stayed the same for a while.
#[derive(PartialEq)]
enum Verdict {
    Waiting,
    Answer(String),
    ChatError(ChatError, String),
}

fn verdict(app: &App<'_>, baseline: &PageBeforeSending, sight: &PromptStatus) -> Verdict {
    match (sight, baseline.new_banner(&app.page)) {
        (PromptStatus::Elsewhere(why), _) => {
            Verdict::ChatError(ChatError::UserInterference, (*why).to_owned())
        }
        _ if app.page.is_generating => Verdict::Waiting,
        (_, Some(banner)) => {
            let trouble =
                if banner.is_rate_limit { ChatError::RateLimited } else { ChatError::GenerationFailed };
            Verdict::ChatError(trouble, format!("the app says {}", crate::base::naming::quoted(&banner.text)))
        }
        (PromptStatus::Unsent, _) => Verdict::ChatError(
            ChatError::UnknownCommitState,
            "the prompt does not show in the conversation".to_owned(),
        ),
        (PromptStatus::Sent(index), _) => {
            let parts: Vec<_> = app.page.messages[index + 1..]
                .iter()
                .map(|part| &*part.text)
                .filter(|text| !text.is_empty())
                .collect();
            if parts.is_empty() { Verdict::Waiting } else { Verdict::Answer(parts.join("\n\n")) }
        }
    }
}

async fn await_answer(
    app: &mut App<'_>,
    sending: &Sending,
    ledger: &mut Ledger,
    was_seen: &mut bool,
    call: &Call,
) -> Result<String> {
    let settle = Duration::from_millis(call.server.opt_in::<Profile>().settle_ms.into());
    let mut poller = Poller::new(call.job.deadline().saturating_duration_since(Instant::now()));
    let (mut last, mut since) = (Verdict::Waiting, Instant::now());
    let mut looked = since;
    loop {
        let sight = sending.baseline.look(&app.page, *was_seen);
        if let (PromptStatus::Sent(index), false) = (&sight, *was_seen) {
            *was_seen = true;
            ledger.remember(&sending.handle, &app.page.messages[..=*index])?;
        }
        // Check for a cancel after reading the page, so that an answer that it cut short is never returned as
        // complete.
        ledger.check_cancelled()?;
        match verdict(app, &sending.baseline, &sight) {
            now if now != last => (last, since) = (now, Instant::now()),
            Verdict::Answer(text) if looked >= since + settle => {
                return ledger.remember(&sending.handle, &app.page.messages).map(|()| text);
            }
            Verdict::ChatError(ChatError::UnknownCommitState, _) if looked < since + APPEAR_LIMIT => {}
            // If our prompt was never seen, a different conversation does not show whether it was sent.
            Verdict::ChatError(ChatError::UserInterference, why)
                if looked >= since + ERROR_SETTLE_TIME && !*was_seen =>
            {
                return Err(
                    ChatError::UnknownCommitState.because(format!("{why}, and the prompt does not show"))
                );
            }
            Verdict::ChatError(trouble, why) if looked >= since + ERROR_SETTLE_TIME => {
                return Err(trouble.because(why));
            }
            _ => {}
        }
        sleep(LEAST_PAUSE).await;
        if !poller.pause_at_most(&app.scene, LEAST_PAUSE).await? {
            return Err(ChatError::GenerationTimeout.because("the answer was not finished in time"));
        }
        looked = Instant::now();
        match app.reread().await {
            // An app that is busy drawing or loading may answer the next read, so keep waiting.
            Err(failure) if failure.is(ErrorKind::NotResponding) => {
                (last, app.page.is_generating) = (Verdict::Waiting, true)
            }
            read => read?,
        }
    }
}

fn with_text(reply: Reply, text: &str, mut warnings: Vec<String>, status: &Status) -> Result<Reply> {
    let start = fitting(text, TEXT_BUDGET);
    let mut reply = reply.with("text", start);
    if start.len() < text.len() {
        reply = reply
            .with("text_path", folders::save_scratch(status, ".txt", text.as_bytes())?.to_string_lossy());
        warnings.push("text is cut; the file text_path has all of it".to_owned());
    }
    Ok(reply.with("warnings", warnings))
}
