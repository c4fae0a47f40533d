//! The rules of admission, as pure functions.

use agent_bridge_protocol::{Access, Error, ErrorKind, Intent, Mode, Result, StoppedBy, sandbox};

use crate::runtime::fault;

/// What a caller wants to do.
pub struct Query {
    pub access: Access,
    /// Every tool that must be allowed: first the call's own, then those of its running step.
    pub tools: Vec<String>,
    /// The mode that the caller has set for itself. The stricter of this and the user's mode applies.
    pub caller_mode: Mode,
    /// The caller's own list of denied tools names the first of `tools`.
    pub is_denied_by_caller: bool,
    /// The user has already agreed to this call, or to all calls of this caller.
    pub has_consent: bool,
}

impl Query {
    pub fn for_access(access: Access) -> Self {
        Self {
            access,
            tools: Vec::new(),
            caller_mode: Mode::AllowAll,
            is_denied_by_caller: false,
            has_consent: false,
        }
    }

    pub fn of(intent: &Intent) -> Self {
        Self {
            tools: vec![intent.tool.clone()],
            caller_mode: intent.mode.unwrap_or_default(),
            is_denied_by_caller: intent.denied == Some(true),
            ..Self::for_access(intent.access)
        }
    }
}

/// The state of the desktop and the user's settings.
#[derive(Default)]
pub struct Conditions {
    pub faulted: bool,
    pub locked: bool,
    pub stopped_by: Option<StoppedBy>,
    pub mode: Mode,
    pub denied_tools: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Allow,
    AskUser,
}

/// Decides a query. If there are several reasons to refuse it, the first one here is given.
pub fn decide(query: &Query, conditions: &Conditions) -> Result<Verdict> {
    if conditions.faulted {
        return Err(fault::error());
    }
    if conditions.locked {
        return Err(Error::new(ErrorKind::Locked, "the screen is locked", "Wait for the user to unlock it."));
    }
    match (query.access, conditions.stopped_by) {
        (Access::Read, _) => {}
        _ if conditions.mode.max(query.caller_mode) == Mode::ReadOnly => return Err(Error::read_only()),
        (Access::Act, Some(by)) | (_, Some(by @ StoppedBy::User)) => return Err(stopped(by)),
        _ => {}
    }
    if let Some(tool) = query.tools.first().filter(|_| query.is_denied_by_caller) {
        return Err(Error::tool_denied(tool));
    }
    query.tools.iter().try_for_each(|tool| check_tool(tool, &conditions.denied_tools))?;
    Ok(if must_ask(query, conditions.mode) { Verdict::AskUser } else { Verdict::Allow })
}

pub fn must_ask(query: &Query, user_mode: Mode) -> bool {
    query.access != Access::Read && !query.has_consent && user_mode.max(query.caller_mode) == Mode::Confirm
}

pub fn check_tool(tool: &str, denied_tools: &[String]) -> Result<()> {
    if denied_tools.iter().any(|denied| denied == tool) { Err(Error::tool_denied(tool)) } else { Ok(()) }
}

pub fn check_caller(stranger: Option<&str>, allowed_callers: &[String]) -> Result<()> {
    let Some(entry) = stranger.filter(|entry| allowed_callers.iter().all(|allowed| allowed != entry)) else {
        return Ok(());
    };
    let message = match entry {
        sandbox::UNKNOWN => {
            "the caller cannot be identified: it did not wait for the reply, or it hides its process"
        }
        _ => "other users and sandboxed apps are not served",
    };
    let hint = format!("The user can add {entry:?} to the extension's allowed-callers setting.");
    Err(Error::new(ErrorKind::CallerDenied, message, hint))
}

pub fn stopped(by: StoppedBy) -> Error {
    let (message, hint) = match by {
        StoppedBy::Agent => ("automation is disabled", "set_automation with enabled: true turns it back on."),
        StoppedBy::User => (
            "automation is disabled: the user stopped it",
            "Only the user can turn it back on, in the top bar's Agent Bridge menu. Ask them.",
        ),
    };
    let mut error = Error::new(ErrorKind::Stopped, message, hint);
    error.details.stopped_by = Some(by);
    error
}

#[cfg(test)]
mod tests {
    use agent_bridge_protocol::tools::{CLICK, RUN};

    use super::*;

    type Outcome = std::result::Result<Verdict, ErrorKind>;

    const ALLOW: Outcome = Ok(Verdict::Allow);
    const ASK: Outcome = Ok(Verdict::AskUser);
    const STOPPED: Outcome = Err(ErrorKind::Stopped);
    const READ_ONLY: Outcome = Err(ErrorKind::ReadOnly);

    const ACCESSES: [Access; 4] = [Access::Read, Access::SensitiveRead, Access::FileWrite, Access::Act];

    /// For each mode and stop, the outcome for each of `ACCESSES` when nothing else stands in the way.
    const MATRIX: [(Mode, Option<StoppedBy>, [Outcome; 4]); 9] = [
        (Mode::AllowAll, None, [ALLOW, ALLOW, ALLOW, ALLOW]),
        (Mode::AllowAll, Some(StoppedBy::Agent), [ALLOW, ALLOW, ALLOW, STOPPED]),
        (Mode::AllowAll, Some(StoppedBy::User), [ALLOW, STOPPED, STOPPED, STOPPED]),
        (Mode::Confirm, None, [ALLOW, ASK, ASK, ASK]),
        (Mode::Confirm, Some(StoppedBy::Agent), [ALLOW, ASK, ASK, STOPPED]),
        (Mode::Confirm, Some(StoppedBy::User), [ALLOW, STOPPED, STOPPED, STOPPED]),
        (Mode::ReadOnly, None, [ALLOW, READ_ONLY, READ_ONLY, READ_ONLY]),
        (Mode::ReadOnly, Some(StoppedBy::Agent), [ALLOW, READ_ONLY, READ_ONLY, READ_ONLY]),
        (Mode::ReadOnly, Some(StoppedBy::User), [ALLOW, READ_ONLY, READ_ONLY, READ_ONLY]),
    ];

    /// Applies `change` to every cell of the matrix, with and without consent. `expect` gets the outcome that the
    /// cell has without the change.
    fn check_matrix(change: impl Fn(&mut Query, &mut Conditions), expect: impl Fn(Outcome) -> Outcome) {
        for (mode, stopped_by, outcomes) in MATRIX {
            for (access, outcome) in ACCESSES.into_iter().zip(outcomes) {
                for has_consent in [false, true] {
                    let mut query = Query { has_consent, ..Query::of(&Intent::new(RUN, access)) };
                    let mut conditions = Conditions { mode, stopped_by, ..Conditions::default() };
                    change(&mut query, &mut conditions);
                    assert_eq!(
                        decide(&query, &conditions).map_err(|error| error.kind),
                        expect(if has_consent { outcome.and(ALLOW) } else { outcome }),
                        "{mode:?}, stopped by {stopped_by:?}, {access:?}, consent {has_consent}"
                    );
                }
            }
        }
    }

    #[test]
    fn mode_stop_and_consent_decide_each_class_of_access() {
        check_matrix(|_, _| {}, |outcome| outcome);
    }

    #[test]
    fn the_stricter_of_the_callers_mode_and_the_users_applies() {
        check_matrix(
            |query, conditions| query.caller_mode = std::mem::take(&mut conditions.mode),
            |same| same,
        );
        check_matrix(|query, conditions| query.caller_mode = conditions.mode.min(Mode::Confirm), |same| same);
    }

    #[test]
    fn a_denied_tool_is_refused_whoever_denied_it_and_whatever_the_user_agreed_to() {
        let denied = |outcome: Outcome| outcome.and(Err(ErrorKind::ToolDenied));
        check_matrix(|_, conditions| conditions.denied_tools = vec![RUN.into()], denied);
        check_matrix(|query, _| query.is_denied_by_caller = true, denied);
        let deny_the_step = |query: &mut Query, conditions: &mut Conditions| {
            query.tools.push(CLICK.into());
            conditions.denied_tools = vec![CLICK.into()];
        };
        check_matrix(deny_the_step, denied);
        check_matrix(|_, conditions| conditions.denied_tools = vec![CLICK.into()], |same| same);
    }

    #[test]
    fn a_lock_refuses_everything_and_a_fault_comes_before_it() {
        for is_denied in [false, true] {
            let lock = |query: &mut Query, conditions: &mut Conditions| {
                (query.is_denied_by_caller, conditions.locked) = (is_denied, true);
            };
            check_matrix(lock, |_| Err(ErrorKind::Locked));
        }
        for locked in [false, true] {
            let fault = |_: &mut Query, conditions: &mut Conditions| {
                (conditions.faulted, conditions.locked) = (true, locked);
            };
            check_matrix(fault, |_| Err(ErrorKind::Faulted));
        }
    }

    #[test]
    fn a_stranger_is_served_only_if_the_user_has_listed_it() {
        let allowed = ["flatpak:a.B".to_owned()];
        let callers = [None, Some("flatpak:a.B"), Some("flatpak:a.C"), Some(sandbox::UNKNOWN)];
        assert_eq!(callers.map(|caller| check_caller(caller, &allowed).is_ok()), [true, true, false, false]);
    }
}
