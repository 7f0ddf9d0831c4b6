//! The workflow of one run. Histories are replayed against this code, so a change to the order of
//! what it does needs one of Temporal's patches.

// The macros make items of their own from these, and want them public.
#![allow(unreachable_pub)]

use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, ContinueAsNewOptions, SyncWorkflowContext,
    WorkflowCancellationToken, WorkflowContext, WorkflowResult, WorkflowTermination,
};

use super::worker::Activities;

/// Temporal wants a limit. It is the heartbeat that finds a dead worker.
const LONGEST_CALL: Duration = Duration::from_secs(365 * 24 * 3600);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    pub run: String,
    /// How long a worker may be silent.
    pub patience: Duration,
}

#[workflow]
#[derive(Default)]
pub struct RunWorkflow {
    is_due: bool,
}

#[workflow_methods]
impl RunWorkflow {
    #[run(name = "superstep_run")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, ticket: Ticket) -> WorkflowResult<()> {
        loop {
            ctx.state_mut(|this| this.is_due = false);
            let options = ticket.options(ctx.cancellation_token());
            let advanced = ctx.execute_activity(Activities::advance, ticket.run.clone(), options);
            let advanced = advanced.await;
            if ctx.cancellation_token().is_cancelled() {
                break;
            }
            let is_waiting = advanced?;
            if !is_waiting && !ctx.state(|this| this.is_due) {
                return Ok(());
            }
            // No activity is running now, so the run holds no worker however long this takes.
            if ctx.wait_condition(|this| this.is_due).await.is_err() {
                break;
            }
            if ctx.continue_as_new_suggested() {
                ctx.continue_as_new(ticket.clone(), ContinueAsNewOptions::default())?;
            }
        }
        let options = ticket.options(WorkflowCancellationToken::new());
        ctx.execute_activity(Activities::cancel, ticket.run, options).await?;
        Err(WorkflowTermination::cancelled())
    }

    /// Says that the journal has something new, such as an answer.
    #[signal]
    pub fn wake(&mut self, _ctx: &mut SyncWorkflowContext<Self>, _input: ()) {
        self.is_due = true;
    }
}

impl Ticket {
    fn options(&self, cancellation: WorkflowCancellationToken) -> ActivityOptions {
        ActivityOptions::with_start_to_close_timeout(LONGEST_CALL)
            .heartbeat_timeout(self.patience)
            .retry_policy(RetryPolicy::builder().maximum_interval(LONGEST_BACKOFF).build())
            // So that an effect in flight lands before the run is marked as cancelled.
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .cancellation_token(cancellation)
            .build()
    }
}
