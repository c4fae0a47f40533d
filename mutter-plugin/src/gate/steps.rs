//! The methods that a caller uses between `Begin` and `End`. Having begun a call allows only that call's own
//! work: any other method is judged, and logged, as the tool that it stands for.

use std::rc::Rc;

use agent_bridge_protocol::{Access, Error, ErrorKind, Intent, JobOptions, Report, Result, tools};

use super::{Permit, Visit, admission};
use crate::activity;
use crate::audit::AuditLine;
use crate::human;
use crate::input::Owner;
use crate::jobs::{Client, Job};
use crate::policy::guard;
use crate::session::Session;

/// Lines that may wait for a `ReportStep`, for each call.
const MOST_UNREPORTED: usize = 64;

/// A method's line in the audit log, which is left out if the caller reports the step that it was part of.
pub(super) struct Unreported {
    step: String,
    line: AuditLine,
}

fn code_of<T>(outcome: &Result<T>) -> &'static str {
    outcome.as_ref().map_or_else(|error| error.kind.code(), |_| Report::OK)
}

fn not_consented(tool: &str) -> Error {
    let message = format!("the user must be asked about {tool}, and was not when this call began");
    Error::new(ErrorKind::ConsentRefused, message, "Send it as a call of its own.")
}

impl Visit {
    /// Runs a method that sends no input. `tool` is the one whose work it does.
    pub async fn look<T>(
        &self,
        tool: &str,
        access: Access,
        work: impl AsyncFnOnce(&Job) -> Result<T>,
    ) -> Result<T> {
        let (bridge, begun) = (self.bridge, self.bridge.gate.begun_by(&self.caller));
        let job = Job::new(self.caller.name.clone(), JobOptions::default())?;
        if tools::lists_targets(tool) && !begun.is_empty() {
            return work(&job).await;
        }
        let client = begun.first().and_then(|call| call.intent.client.clone());
        let intent = Intent { client, ..Intent::new(tool, access) };
        let has_consent = |call: &&Rc<Permit>| {
            access == Access::Read
                || (call.intent.access != Access::Read && admission::lacks_consent(bridge, call) == Ok(false))
        };
        let own_call = begun.iter().filter(has_consent).find(|call| call.intent.tool == tool);
        // A wait for the screen to settle takes many captures, which share a line.
        let has_room = |call: &&Rc<Permit>| {
            tools::is_made_of_steps(&call.intent.tool)
                || (call.intent.tool == "wait" && access == Access::Read)
        };
        if let Some(call) = own_call.or_else(|| begun.iter().filter(has_consent).find(has_room)) {
            let outcome = async {
                bridge.authorize(&intent)?;
                work(&job).await
            }
            .await;
            if own_call.is_none() {
                self.await_report(call, tool, AuditLine::of(&intent, &job, code_of(&outcome)));
            }
            return outcome;
        }
        // The question would wait for the input lock, which this very caller has.
        if begun.iter().any(|call| call.has_turn()) && admission::must_ask(bridge, &self.caller, &intent)? {
            let refusal = not_consented(tool);
            bridge.audit.record(&self.caller, &AuditLine::of(&intent, &job, refusal.kind.code()));
            return Err(refusal);
        }
        let permit = self.open(intent, job, false).await?;
        let outcome = work(&permit.job).await;
        self.close_with(&permit, outcome)
    }

    /// Runs an action when its turn comes, or at once if it is a step of a call that has the turn.
    pub async fn act<T>(
        &self,
        tool: &str,
        client: Client,
        options: JobOptions,
        action: impl AsyncFnOnce(&Session, &Job) -> Result<T>,
    ) -> Result<T> {
        if options.step != Some(true) {
            let permit = self.open(Intent::new(tool, Access::Act), Job::new(client, options)?, false).await?;
            let outcome = self.step(&permit, Vec::new(), action).await;
            return self.close_with(&permit, outcome);
        }
        options.check()?;
        let call = self.bridge.gate.begun(&client, options.id)?;
        let has_steps = tools::is_made_of_steps(&call.intent.tool);
        let step = if has_steps { options.tool.as_deref().unwrap_or(tool) } else { &call.intent.tool };
        let is_foreign = !tools::works_by(step, tool);
        let intent = Intent { tool: tool.to_owned(), access: Access::Act, ..call.intent.clone() };
        let outcome = async {
            if is_foreign && !has_steps && admission::must_ask(self.bridge, &self.caller, &intent)? {
                return Err(not_consented(tool));
            }
            let needed = [Some(step), is_foreign.then_some(tool)].into_iter().flatten().map(str::to_owned);
            self.step(&call, needed.collect(), action).await
        };
        let outcome = outcome.await;
        let line = AuditLine::of(&intent, &call.job, code_of(&outcome));
        if is_foreign {
            self.bridge.audit.record(&self.caller, &line);
        } else if has_steps {
            self.await_report(&call, step, line);
        }
        outcome
    }

    /// `needed` are the tools that must be allowed for as long as it runs, besides the call's own.
    async fn step<T>(
        &self,
        permit: &Permit,
        needed: Vec<String>,
        action: impl AsyncFnOnce(&Session, &Job) -> Result<T>,
    ) -> Result<T> {
        let (bridge, job) = (self.bridge, &permit.job);
        let _running = permit.step.lock().await;
        job.begin_step();
        permit.step_tools.replace(needed);
        let run = async {
            job.check()?;
            if !permit.has_turn() {
                return Err(Error::new(
                    ErrorKind::TurnLost,
                    "the call has no turn to act",
                    "Begin it with access act.",
                ));
            }
            let session = bridge.authorize_call(permit)?;
            if admission::lacks_consent(bridge, permit)? {
                return Err(not_consented(&permit.intent.tool));
            }
            if bridge.is_asleep() {
                activity::wake_screen(&session, job).await?;
            }
            guard::check_shell(&session)?;
            activity::count(&session).await?;
            let outcome = action(&session, job).await;
            session.devices.release(|owner| *owner == Owner::Job);
            outcome
        };
        let outcome = match run.await {
            Ok(done) => Ok(done),
            Err(error) => Err(job.account_for(human::explain(bridge, job, error).await)),
        };
        permit.step_tools.take();
        self.caller.mark_heard();
        outcome
    }

    pub async fn confirm_turn(&self, id: u64, window: u32) -> Result<()> {
        let check = async |session: &Session, job: &Job| {
            job.target.set(Some(window).filter(|id| *id != 0));
            guard::check_window(session, window)
        };
        self.step(&*self.bridge.gate.begun(&self.caller.name, Some(id))?, Vec::new(), check).await
    }

    pub fn report_step(&self, id: u64, tool: &str, report: Report) -> Result<()> {
        let call = self.bridge.gate.begun(&self.caller.name, Some(id))?;
        let intent = Intent { tool: tool.to_owned(), ..call.intent.clone() };
        intent.check().and(report.check())?;
        call.unreported.borrow_mut().retain(|method| method.step != tool);
        self.log_unreported(&call);
        let line = AuditLine {
            window: report.window.or(call.job.target.take()),
            length: report.length.or(call.job.length.take()),
            time: call.last_report.replace(std::time::Instant::now()).elapsed(),
            ..AuditLine::of(&intent, &call.job, &report.outcome)
        };
        self.bridge.audit.record(&self.caller, &line);
        self.bridge.presence.remember(call.client_name(), &line);
        Ok(())
    }

    fn await_report(&self, call: &Permit, step: &str, line: AuditLine) {
        let mut unreported = call.unreported.borrow_mut();
        match unreported.last_mut().filter(|last| last.step == step && last.line.is_repeated_by(&line)) {
            Some(last) => last.line.count += 1,
            None => unreported.push(Unreported { step: step.to_owned(), line }),
        }
        let is_due = unreported.len() > MOST_UNREPORTED || call.is_closed.get();
        drop(unreported);
        if is_due {
            self.log_unreported(call);
        }
    }

    pub(super) fn log_unreported(&self, call: &Permit) {
        call.unreported.take().iter().for_each(|method| self.bridge.audit.record(&self.caller, &method.line));
    }
}
