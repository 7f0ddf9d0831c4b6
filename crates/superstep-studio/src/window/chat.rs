//! The Chat panel: a graph's threads, sending a message, and following the thread that is open.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use specta::Type;
use superstep_graph::new_run_id;
use tokio::sync::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};

use super::{Reply, Studio};
use crate::{
    Breakpoint, Failure, Happening, Pace, Runs, Start, ThreadSummary, Transcript, TurnView,
    Unfinished,
};

/// Each update has the window parse a reply's Markdown again, so they are rarer than frames.
const FRAME: Duration = Duration::from_millis(40);
/// How often to look for what another process has added to the thread.
const POLL: Duration = Duration::from_secs(1);

/// What the Chat panel offers for a graph.
#[derive(Clone, Debug, Serialize, Type)]
pub struct ChatView {
    /// Whether the graph is one to chat with.
    pub is_conversational: bool,
    /// Its threads, newest first.
    pub threads: Vec<ThreadSummary>,
}

/// The turn that a message began.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Sent {
    /// The id of its thread.
    pub thread: String,
    /// The id of its run.
    pub run: String,
}

/// The task that follows the open thread.
#[derive(Default)]
pub(super) struct Chat(Mutex<JoinSet<()>>);

/// Chat.
impl Studio {
    /// Whether a graph can be chatted with, and its threads.
    pub async fn open_chat(&self, file: &str) -> Reply<ChatView> {
        let source = self.source(file)?;
        let threads = self.session()?.debugger.runs.threads(&source).await?;
        Ok(ChatView { is_conversational: source.is_conversational(), threads })
    }

    /// Starts the next turn of a thread, or with no `thread` the first of a new one.
    pub async fn send_message(
        &self,
        file: &str,
        thread: Option<String>,
        text: &str,
        unfinished: Unfinished,
        breakpoints: Vec<Breakpoint>,
    ) -> Reply<Sent> {
        let (session, source) = (self.session()?, self.source_to_run(file)?);
        let thread = thread.unwrap_or_else(new_run_id);
        let runs = &session.debugger.runs;
        let (input, turn) =
            runs.next_turn(&source, &thread, source.saying(text)?, unfinished).await?;
        let start = Start { breakpoints, turn: Some(turn), ..Start::new(new_run_id(), input) };
        Ok(Sent { thread, run: self.start_with(source, start, Pace::Run).await? })
    }

    /// Sends a thread's turns, then those that change, until another thread is watched.
    pub async fn watch_thread(
        &self,
        thread: &str,
        send: impl Fn(Vec<TurnView>) + Send + Sync + 'static,
    ) -> Reply<()> {
        let session = self.session()?;
        let mut watch = session.chat.0.lock().await;
        watch.shutdown().await;
        let mut follower = Follower {
            runs: Arc::clone(&session.debugger.runs),
            thread: thread.to_owned(),
            happenings: session.debugger.listen(),
            last: None,
            sent: None,
            send,
        };
        follower.look_for_turns().await?;
        watch.spawn(follower.run());
        Ok(())
    }
}

struct Follower<F> {
    runs: Arc<Runs>,
    thread: String,
    happenings: UnboundedReceiver<(Arc<str>, Happening)>,
    last: Option<Transcript>,
    /// The last turn as the window has it, without its items.
    sent: Option<TurnView>,
    send: F,
}

impl<F: Fn(Vec<TurnView>)> Follower<F> {
    async fn run(mut self) {
        let mut next_poll = Instant::now() + POLL;
        loop {
            let mut followed = match timeout_at(next_poll, self.happenings.recv()).await {
                Ok(None) => return,
                Ok(Some(first)) => self.hear_all(first).await,
                Err(_) => Ok(()),
            };
            // Also amid chunks: their call may have begun just before this listened, and not been
            // stored yet when this first looked.
            if Instant::now() >= next_poll {
                next_poll = Instant::now() + POLL;
                followed = followed.and(self.look_for_turns().await);
            }
            if let Err(error) = followed {
                tracing::debug!(%error, "could not follow the thread");
            }
            self.send_changes(Vec::new());
            sleep(FRAME).await;
        }
    }

    async fn hear_all(&mut self, first: (Arc<str>, Happening)) -> Result<(), Failure> {
        let mut heard = vec![first];
        heard.extend(std::iter::from_fn(|| self.happenings.try_recv().ok()));
        for (run, happening) in heard {
            let seq = if let Happening::Entry(entry) = &happening { entry.seq } else { 0 };
            if seq == 1 {
                self.look_for_turns().await?;
            }
            let Some(last) = self.last.as_mut().filter(|last| last.run() == &*run) else {
                continue;
            };
            if seq > last.seq() + 1 {
                self.runs.catch_up(last).await?;
            }
            last.follow(&happening);
        }
        Ok(())
    }

    async fn look_for_turns(&mut self) -> Result<(), Failure> {
        let known = self.last.as_ref().map_or(0, Transcript::number);
        if self.runs.last_turn(&self.thread).await? == known {
            let Some(last) = &mut self.last else { return Ok(()) };
            return self.runs.catch_up(last).await;
        }
        if let Some(mut thread) = self.runs.thread(&self.thread).await? {
            thread.earlier.retain(|turn| turn.number >= known);
            self.last = Some(thread.last);
            self.send_changes(thread.earlier);
        }
        Ok(())
    }

    fn send_changes(&mut self, mut turns: Vec<TurnView>) {
        let Some(mut turn) = self.last.as_mut().map(Transcript::take_update) else { return };
        let items = std::mem::take(&mut turn.items);
        if !turns.is_empty() || !items.is_empty() || self.sent.as_ref() != Some(&turn) {
            self.sent = Some(turn.clone());
            turns.push(TurnView { items, ..turn });
            (self.send)(turns);
        }
    }
}
