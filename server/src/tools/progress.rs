//! Telling a client how far a long call has come.

use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;

pub struct ProgressUpdate {
    pub done: usize,
    pub total: usize,
    /// The tool that has just run, or what is being waited for.
    pub label: &'static str,
}

/// Where a call's updates go. By default, nowhere.
#[derive(Default)]
pub struct Progress(pub Option<UnboundedSender<ProgressUpdate>>);

impl Progress {
    pub fn report(&self, done: usize, total: usize, label: &'static str) {
        if let Some(updates) = &self.0 {
            let _ = updates.send(ProgressUpdate { done, total, label });
        }
    }

    /// Reports each second that `work` takes, which keeps some clients from giving up on a long wait.
    pub async fn each_second<T>(
        &self,
        deadline: Instant,
        label: &'static str,
        work: impl Future<Output = T>,
    ) -> T {
        let total = deadline.saturating_duration_since(Instant::now()).as_secs() as usize + 1;
        let report = async {
            for second in 1..=total {
                tokio::time::sleep(Duration::from_secs(1)).await;
                self.report(second, total, label);
            }
            std::future::pending().await
        };
        tokio::select! { biased; outcome = work => outcome, never = report => never }
    }
}
