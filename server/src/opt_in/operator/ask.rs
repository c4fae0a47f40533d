//! The `chat` and `talk` tools, which ask the user a question.

use std::time::Duration;

use agent_bridge_protocol::{Access, Device, Intent, Medium, limits, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::failure::Result;
use crate::base::reply::Reply;
use crate::link::BridgeProxy;
use crate::opt_in::media::sound::Sound;
use crate::opt_in::media::{sources, tools as media_tools};
use crate::pipeline;
use crate::tools::{Behavior, Call, GateUse, SelfGatedTool};

/// How long before the deadline a recording stops, so that there is time to save it.
const SAVING_TIME: Duration = Duration::from_secs(1);

#[derive(Deserialize, JsonSchema)]
struct Timeout {
    /// How long to wait for the user; by default, the call's deadline.
    #[schemars(range(min = 1, max = *limits::DEADLINE_MS.end()))]
    timeout_ms: Option<u32>,
}

impl Timeout {
    async fn pass_gate<F: Future<Output = Result<Reply>>>(
        &self,
        intent: Intent,
        call: &Call,
        work: impl FnOnce(BridgeProxy) -> F,
    ) -> Result<Reply> {
        self.timeout_ms.inspect(|ms| call.job.allow(Duration::from_millis((*ms).into())));
        call.progress
            .each_second(
                call.job.deadline(),
                "waiting for the user",
                call.job.bounded(call.job.through_gate(intent, work)),
            )
            .await
    }
}

fn unanswered() -> Reply {
    Reply::new(json!({ "answered": false })).notes(["the user dismissed it".to_owned()])
}

/// Ask the user in a dialog, and get their words, with a screenshot if they choose. After they have stopped you,
/// it works once, to ask why.
#[derive(Deserialize, JsonSchema)]
pub struct Chat {
    /// The question, in at most 1,000 characters.
    message: String,
    #[serde(flatten)]
    timeout: Timeout,
}

impl SelfGatedTool for Chat {
    const NAME: &str = tools::CHAT;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::ByItself;
    const BEHAVIOR: Behavior = Behavior { has_side_effects: true, ..Behavior::DEFAULT };

    async fn run(self, call: &Call) -> Result<Reply> {
        let ask = async |bridge: BridgeProxy| {
            let words = bridge.ask_user(call.job.id(), Medium::Text, &self.message).await?;
            if words.dismissed {
                return Ok(unanswered());
            }
            call.job.note_length(words.text.chars().count());
            let reply = Reply::new(json!({ "answered": true, "text": words.text }));
            if !words.screenshot {
                return Ok(reply);
            }
            Ok(match pipeline::run_within(call, tools::SCREENSHOT, json!({})).await {
                Ok(shot) => {
                    Reply { image: shot.image, ..reply.with("observation", shot.fields.observation()) }
                }
                Err(failure) => reply
                    .notes([format!("the user attached a screenshot, which failed: {}", failure.message)]),
            })
        };
        self.timeout.pass_gate(Intent::new(Self::NAME, Access::Read), call, ask).await
    }
}

/// Ask the user to speak. The microphone records to a WAV file only while they hold the talk key.
#[derive(Deserialize, JsonSchema)]
pub struct Talk {
    /// Shown to the user.
    message: Option<String>,
    /// A microphone's name; by default, the desktop's own choice.
    device: Option<String>,
    /// The WAV file to write; by default, one that lasts until logout.
    save_path: Option<String>,
    #[serde(flatten)]
    timeout: Timeout,
}

impl SelfGatedTool for Talk {
    const NAME: &str = tools::TALK;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::ByItself;
    const BEHAVIOR: Behavior = Behavior { has_side_effects: true, ..Behavior::DEFAULT };

    async fn run(self, call: &Call) -> Result<Reply> {
        let ask = async |bridge: BridgeProxy| {
            let (path, status) = (
                media_tools::destination(self.save_path.as_deref(), "audio/wav")?,
                bridge.get_status().await?,
            );
            let source = sources::find(&status, Device::Microphone, self.device.as_deref()).await?;
            if bridge
                .ask_user(call.job.id(), Medium::Voice, self.message.as_deref().unwrap_or_default())
                .await?
                .dismissed
            {
                return Ok(unanswered());
            }
            let mut was_released = false;
            let end = async {
                let released = tokio::time::timeout_at(
                    call.job.deadline() - SAVING_TIME,
                    media_tools::release(call, &bridge),
                )
                .await;
                was_released = released.is_ok();
                released.unwrap_or(Ok(()))
            };
            let sound = Sound::record(&source, media_tools::MOST_SECONDS, end).await?;
            let cut =
                (!was_released).then(|| "the time ran out while the user was still speaking".to_owned());
            Ok(media_tools::saved(sound, &source, path, status).await?.with("answered", true).notes(cut))
        };
        self.timeout.pass_gate(Intent::new(Self::NAME, Access::SensitiveRead), call, ask).await
    }
}
