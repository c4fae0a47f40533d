//! `doctor`: says what works, how to mend what does not, and what is special about this machine.

mod checks;
pub(super) mod conditions;
mod report;

use std::io::Write;
use std::process::ExitCode;

use serde_json::json;

use self::checks::{Check, fault};
use self::conditions::Condition;
use super::Ending;
use crate::base::failure::Result;
use crate::base::readable::printable;
use crate::base::reply::Reply;
use crate::tools::Call;

#[derive(clap::Args)]
pub struct Doctor {
    /// Instead, print versions and verdicts for a bug report, with no titles, names or paths
    #[arg(long)]
    report: bool,
}

impl Doctor {
    pub async fn run(self, call: &Call, json: bool) -> Result<Ending> {
        let (checks, conditions) = (checks::examine(call).await, conditions::present());
        if self.report {
            return Ok(Ending::Reply(Reply::new(report::of(call, &checks, &conditions).await)));
        }
        let first_fault = checks.iter().find(|check| check.status == "failed");
        if json {
            return match first_fault {
                Some(check) => Err(fault(&check.detail, check.fix.clone().unwrap_or_default())
                    .with("checks", json!(checks))
                    .with("conditions", json!(conditions))),
                None => Ok(Ending::Reply(Reply::new(json!({ "checks": checks, "conditions": conditions })))),
            };
        }
        for Check { check, status, detail, fix, .. } in &checks {
            print_line(status, check, detail, fix.as_deref());
        }
        for Condition { condition, detail, fix } in &conditions {
            print_line("note", condition, detail, fix.as_deref());
        }
        Ok(Ending::Exit(if first_fault.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS }))
    }
}

fn print_line(status: &str, name: &str, detail: &str, fix: Option<&str>) {
    let fix = fix.map_or(String::new(), |fix| format!(". Fix: {fix}"));
    let _ = writeln!(std::io::stdout(), "{status:<8}{name:<15}{}", printable(&format!("{detail}{fix}")));
}
