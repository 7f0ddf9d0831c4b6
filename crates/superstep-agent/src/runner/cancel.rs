use std::sync::Arc;
use std::time::Duration;

use super::Link;

/// Where a run is to stop. With neither safe point, it stops at once.
///
/// At a safe point nothing is in flight, so no effect is left in doubt. Agents that run other
/// agents stop between two of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cancel {
    /// After a model call, before its tools.
    pub after_model: bool,
    /// After tool calls, before the next model call.
    pub after_tools: bool,
    /// Whether the safe points of agents inside others count.
    pub recursive: bool,
    /// How long to wait for a safe point before stopping at once.
    pub timeout: Option<Duration>,
}

/// What came of a cancel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancelled {
    /// The run stopped where it was asked to.
    Stopped,
    /// No safe point came in time, so the run was stopped where it was.
    TimedOut,
    /// The run ended by itself first.
    AlreadyEnded,
}

/// Cancels one run of an agent, which ends with a `Cancelled` error and can be resumed.
#[derive(Clone)]
pub struct Canceller(pub(super) Arc<Link>);

impl Canceller {
    /// Asks the run to stop, at once; the future only waits for its end. Requests add up.
    pub fn cancel(&self, how: Cancel) -> impl Future<Output = Cancelled> + Send + use<> {
        let link = Arc::clone(&self.0);
        let was_over = link.was_cancelled.borrow().is_some();
        link.request(how);
        async move {
            let mut changes = link.was_cancelled.subscribe();
            let mut ended =
                async || changes.wait_for(Option::is_some).await.is_ok_and(|it| *it == Some(true));
            let timed_out = match how.timeout {
                Some(limit) => tokio::time::timeout(limit, ended()).await.is_err(),
                None => false,
            };
            if timed_out {
                link.control.cancel();
            }
            match (ended().await && !was_over, timed_out) {
                (false, _) => Cancelled::AlreadyEnded,
                (true, true) => Cancelled::TimedOut,
                (true, false) => Cancelled::Stopped,
            }
        }
    }
}
