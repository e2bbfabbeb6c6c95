//! The way from the server's thread to the simulation's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use hyper::StatusCode;
use mass::Simulation;

use super::Session;
use crate::refusal::{Answer, Refusal};

const MAX_WAITING_JOBS: usize = 256;
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) type Job = Box<dyn FnOnce(&mut Session, &mut Simulation) + Send>;

#[derive(Clone)]
pub(crate) struct Link(SyncSender<Job>);

impl Link {
    pub fn new() -> (Self, Receiver<Job>) {
        let (sender, receiver) = sync_channel(MAX_WAITING_JOBS);
        (Self(sender), receiver)
    }

    /// Has `job` run between two frames, unless the asker has given up by then.
    pub async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Session, &mut Simulation) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let (reply, answer) = tokio::sync::oneshot::channel();
        let job: Job = Box::new(move |session, simulation| {
            if !reply.is_closed() {
                // Jobs run the user's `Debug` impls and painters, which a plain run never would.
                let result = catch_unwind(AssertUnwindSafe(|| job(session, simulation)));
                let message = "the program panicked while answering; see its output";
                let panicked = |_| Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, message));
                _ = reply.send(result.unwrap_or_else(panicked));
            }
        });
        if self.0.try_send(job).is_ok()
            && let Ok(Ok(result)) = tokio::time::timeout(PATIENCE, answer).await
        {
            return result;
        }
        let message = "the simulation does not answer; it does so in `tick` and `Debugger::poll`";
        Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message))
    }
}
