//! The background route: agents that each have a focus, a pointer and a clipboard of their own, while the user
//! goes on with the real ones.
//!
//! An agent's input goes straight to its app as Wayland events, and mutter knows nothing of it. So whatever
//! mutter would do for a focused app has to be done here:
//!
//! - `agent` knows which windows an agent works in, and keeps them drawing.
//! - `lease` is an agent's hold on one app, in which `keyboard` and `pointer` send its events.
//! - `clipboard` and `drag` carry its copies and drags.
//! - `intercept` takes the requests that answer our events, and hands an app back before any event of the user's.
//! - `arrivals` keeps the windows that agents cause out of the user's way.
//! - `pickers` judges whether an agent has caused the shell's picker for a colour or an area.
//!
//! The hooks for all this exist only while some agent is at work.

mod agent;
mod arrivals;
mod clipboard;
mod drag;
mod intercept;
mod keyboard;
mod lease;
mod pickers;
mod pipes;
mod pointer;

use std::cell::RefCell;
use std::rc::Rc;

use event_listener::Event;
use xkbcommon::xkb::keysyms;

pub use self::agent::Agent;
use self::arrivals::Arrivals;
use self::pickers::Pickers;
use super::{Session, Terms};
use crate::mutter::{Client, EventKind, InputEvent, InputObserver, Recipient, SignalHandler, Tap};

#[derive(Default)]
pub struct Background {
    agents: RefCell<Vec<Rc<Agent>>>,
    hooks: RefCell<Option<Hooks>>,
    arrivals: Arrivals,
    pickers: Pickers,
    /// An agent has left an app, or has ended its work there.
    pub app_freed: Event,
}

struct Hooks {
    _messages: Option<Tap>,
    _users_input: InputObserver,
    _windows: Vec<SignalHandler>,
}

impl Background {
    pub fn agents(&self) -> Vec<Rc<Agent>> {
        self.agents.borrow().clone()
    }

    pub fn agent_named(&self, name: &str) -> Option<Rc<Agent>> {
        self.agents.borrow().iter().find(|agent| agent.name == name).cloned()
    }

    pub(super) fn agent_for(&self, session: &Session, terms: &Rc<Terms>) -> Rc<Agent> {
        let agent = self.agent_named(&terms.agent_name.borrow()).unwrap_or_else(|| {
            let agent = Agent::new(session, terms);
            self.agents.borrow_mut().push(agent.clone());
            agent
        });
        agent.terms.replace(terms.clone());
        agent
    }

    /// The agent that has a lease on that app.
    pub fn tenant_of(&self, client: &Client) -> Option<Rc<Agent>> {
        self.agents().into_iter().find(|agent| agent.is_in(client))
    }

    /// Whether a picker that the shell opens now comes of an action in the background.
    pub fn has_caused_picker(&self) -> bool {
        self.pickers.is_caused_by(&self.agents())
    }

    /// Forgets an agent whose caller has left.
    pub fn dismiss(&self, name: &str) {
        self.agent_named(name).inspect(|agent| self.withdraw(agent));
        self.agents.borrow_mut().retain(|agent| agent.name != name);
    }

    /// Undoes all that an agent has done to apps. It keeps its window and its clipboard for its next call.
    pub fn withdraw(&self, agent: &Agent) {
        agent.rest();
        if !self.agents().iter().any(|agent| agent.is_awake()) {
            drop(self.hooks.take());
            self.arrivals.forget_all();
            self.pickers.forget();
        }
        self.app_freed.notify(usize::MAX);
    }

    pub fn withdraw_all(&self) {
        self.agents().iter().for_each(|agent| self.withdraw(agent));
    }

    fn install_hooks(&self, session: &Session) {
        if self.hooks.borrow().is_some() {
            return;
        }
        let (mutter, for_messages, for_input) = (&session.mutter, session.handle(), session.handle());
        self.hooks.replace(Some(Hooks {
            _messages: Tap::new(mutter, move |message| {
                for_messages.get().inspect(|session| intercept::on_message(session, message));
            }),
            _users_input: InputObserver::new(mutter, move |event| {
                for_input.get().inspect(|session| session.background.on_input(session, event));
            }),
            _windows: self.arrivals.follow(session),
        }));
    }

    /// Notes each press, to judge later who has caused a window or a picker. A press of the user's in an agent's
    /// window ends that agent's action.
    fn on_input(&self, session: &Session, event: InputEvent) {
        if !matches!(event.kind, EventKind::Press) {
            return;
        }
        self.pickers.note_press(event);
        if session.devices.has_sent(event) {
            return;
        }
        let is_return = matches!(event.pressed_keysym, Some(keysyms::KEY_Return | keysyms::KEY_KP_Enter));
        self.arrivals.note_users_press(is_return);
        let mutter = &session.mutter;
        let recipient = match event.pressed_keysym {
            Some(_) => mutter.key_recipient(),
            None => mutter.pointer_recipient(mutter.pointer()),
        };
        if let Recipient::Window(id) = recipient {
            let is_entered = |agent: &&Rc<Agent>| agent.windows().iter().any(|window| window.id() == id);
            self.agents().iter().filter(is_entered).for_each(|agent| session.listener.user_entered(agent));
        }
    }

    /// Ends an agent's action when the user's focus comes to its window.
    pub fn on_users_focus(&self, session: &Session) {
        for agent in self.agents() {
            agent.show_as_active();
            if agent.has_user_just_come() {
                session.listener.user_entered(&agent);
            }
        }
    }
}
