//! An agent's question to the user, who answers in text or by voice.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use agent_bridge_protocol::{Access, Error, ErrorKind, Intent, Medium, Result, StoppedBy, Words, limits};
use async_channel::Sender;
use event_listener::Event;

use crate::bridge::Bridge;
use crate::gate::{Permit, await_turn};
use crate::main_loop;
use crate::policy::{self, guard};
use crate::presence::one_line;
use crate::session::Session;
use crate::stub::Message;

#[derive(Clone, Copy, PartialEq)]
pub enum Response {
    Sent,
    Dismissed,
    KeyDown,
    KeyUp,
}

/// One at a time: its call has the input lock, so no input of ours can answer it.
#[derive(Default)]
pub struct Dialog {
    responses: RefCell<Option<Sender<Response>>>,
    speaker: RefCell<Option<Rc<Permit>>>,
    key_released: Event,
    /// After the user's stop there is room for one question, so that they can say why and are then left alone.
    has_asked_why: Cell<bool>,
}

impl Dialog {
    pub fn respond(&self, response: Response) {
        if let Some(sender) = &*self.responses.borrow() {
            let _ = sender.try_send(response);
        }
    }

    pub fn user_switched(&self) {
        self.has_asked_why.take();
        self.respond(Response::Dismissed);
    }

    pub fn is_listening(&self) -> bool {
        self.speaker.borrow().is_some()
    }

    pub async fn await_release(&self, permit: &Rc<Permit>) -> Result<()> {
        loop {
            let released = self.key_released.listen();
            let is_speaker =
                self.speaker.borrow().as_ref().is_some_and(|speaker| Rc::ptr_eq(speaker, permit));
            if permit.has_heard_user.get() && !is_speaker {
                return permit.job.check();
            }
            permit.job.wait(released).await?;
        }
    }

    fn close(&self, bridge: &Bridge, session: &Session) {
        self.responses.take();
        self.speaker.take();
        self.key_released.notify(usize::MAX);
        session.stub.close_question();
        bridge.show();
    }
}

pub async fn ask(bridge: &'static Bridge, permit: Rc<Permit>, medium: Medium, text: &str) -> Result<Words> {
    limits::check_size("message", text.chars().count(), limits::MESSAGE_CHARS, "characters")?;
    let (tool, access) =
        if medium == Medium::Text { ("chat", Access::Read) } else { ("talk", Access::SensitiveRead) };
    if (&*permit.intent.tool, permit.intent.access) != (tool, access) || permit.has_asked_user.replace(true) {
        return Err(Error::invalid(
            "the call is not one for this question",
            format!("Begin a call of {tool} for each."),
        ));
    }
    await_turn(bridge, &permit).await?;
    let session = bridge.authorize(&Intent::new(tool, access))?;
    guard::check_shell(&session)?;
    let (dialog, after_stop) = (&bridge.dialog, bridge.stop() == Some(StoppedBy::User));
    if after_stop && dialog.has_asked_why.replace(true) {
        return Err(policy::stopped(StoppedBy::User));
    }

    bridge.release(|_| true);
    let (sender, responses) = async_channel::bounded(2);
    let message = Message {
        client: one_line(permit.client_name()),
        program: one_line(&permit.caller.program),
        text: one_line(text),
        medium,
        after_stop,
        most_characters: limits::REPLY_CHARS,
    };
    if !session.stub.open_message(&message)? {
        return Err(Error::failed("the shell could not show the dialog"));
    }
    dialog.responses.replace(Some(sender));
    // This outlasts the call by a moment, so that the dialog is gone before the next has its turn.
    let turn = permit.take_turn();
    let response =
        permit.job.wait(responses.recv()).await.map(|response| response.unwrap_or(Response::Dismissed));
    if response.as_ref().is_ok_and(|response| *response == Response::KeyDown) {
        dialog.speaker.replace(Some(permit.clone()));
        permit.has_heard_user.set(true);
        bridge.show();
        main_loop::spawn(async move {
            if let Ok(Ok(Response::Dismissed)) = permit.job.wait(responses.recv()).await {
                permit.job.interrupt(Error::new(
                    ErrorKind::UserInterference,
                    "the user took back what they had said",
                    "Go on without it.",
                ));
            }
            dialog.close(bridge, &session);
            drop(turn);
        });
        return Ok(Words::default());
    }
    let words = match response {
        Ok(Response::Sent) => session.stub.take_words(),
        Ok(_) => Ok(Words { dismissed: true, ..Words::default() }),
        Err(error) if error.kind == ErrorKind::DeadlineExceeded => Err(Error::new(
            error.kind,
            "the user did not answer in time",
            "Ask again later; what they had typed is kept.",
        )),
        Err(error) => Err(error),
    };
    dialog.close(bridge, &session);
    words
}
