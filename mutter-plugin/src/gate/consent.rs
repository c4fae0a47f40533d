//! Asking the user before a call goes ahead.

use std::cell::RefCell;
use std::time::Duration;

use agent_bridge_protocol::{Error, ErrorKind, Result};
use async_channel::Sender;

use super::Call;
use crate::runtime::main_loop;
use crate::session::Session;
use crate::session::stub::{Question, one_line};

/// How long the user has to answer. This leaves a call 20 s of its default deadline to act in.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Answer {
    Once,
    ForClient,
    No,
}

/// Where the answer to the open question goes. There is only one question at a time, because its call has the input
/// lock.
#[derive(Default)]
pub struct Consent(RefCell<Option<Sender<Answer>>>);

impl Consent {
    pub async fn obtain(&self, session: &Session, call: &Call) -> Result<()> {
        let (sender, answer) = async_channel::bounded(1);
        self.0.replace(Some(sender));
        let Call { caller, intent, job, .. } = call;
        let question = Question {
            client: one_line(call.client_name()),
            program: one_line(&caller.program),
            pid: caller.pid,
            tool: &intent.tool,
            detail: intent.detail.as_deref().map(one_line),
        };
        let answered = match session.stub.open_question(&question) {
            Ok(true) => job.wait(main_loop::within(ANSWER_LIMIT, answer.recv())).await,
            _ => Err(refusal("the shell could not show the question")),
        };
        self.0.take();
        session.stub.close_question();
        match answered {
            Ok(Some(Ok(Answer::Once))) => Ok(()),
            Ok(Some(Ok(Answer::ForClient))) => {
                caller.trusted.set(true);
                Ok(())
            }
            Ok(Some(_)) => Err(refusal("the user said no")),
            Err(error) if error.kind != ErrorKind::DeadlineExceeded => Err(error),
            _ => Err(refusal("the user did not answer")),
        }
    }

    pub fn answer(&self, answer: Answer) {
        if let Some(sender) = self.0.take() {
            let _ = sender.try_send(answer);
        }
    }
}

fn refusal(message: &str) -> Error {
    Error::new(ErrorKind::ConsentRefused, message, "Ask the user before trying again.")
}
