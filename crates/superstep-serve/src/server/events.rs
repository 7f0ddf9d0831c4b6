//! Following a run. Entries come from the store, so none is told that a crash could take back, and
//! the chunks between them from the executor.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::Event;
use futures::Stream;
use serde_json::json;
use superstep_core::{Json, Result};
use superstep_graph::Live;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::service::Service;
use crate::running::{Chunk, Feed, Position, RunView};

const PAGE: u64 = 512;
/// How often the store is asked, at first and at last, while it has nothing new.
const POLL: [Duration; 2] = [Duration::from_millis(5), Duration::from_millis(250)];

pub(super) struct Follower {
    service: Arc<Service>,
    id: String,
    feed: Option<watch::Receiver<Feed>>,
    pause: Duration,
}

impl Follower {
    pub(super) fn new(service: Arc<Service>, id: String) -> Self {
        Self { service, id, feed: None, pause: POLL[0] }
    }

    /// Every event after a position, then `status` once the run has ended or waits.
    pub(super) fn events(
        mut self,
        mut position: Position,
    ) -> impl Stream<Item = Result<Event, Infallible>> {
        async_stream::stream! {
            loop {
                let is_closed = self.service.closed.is_cancelled();
                match self.read(&mut position).await {
                    Ok(Progress::Events(events)) => {
                        self.pause = POLL[0];
                        for event in events {
                            yield Ok(event);
                        }
                    }
                    Ok(Progress::Stopped(run)) => {
                        yield Ok(event("status", &json!(run)));
                        break;
                    }
                    // With no `status`, the caller knows to connect again.
                    Ok(Progress::None) if is_closed => break,
                    Ok(Progress::None) => self.wait(position.seq).await,
                    Err(error) => {
                        yield Ok(event("error", &json!({ "error": error })));
                        break;
                    }
                }
            }
        }
    }

    /// Waits until the run is no longer under way, or the time is up.
    pub(super) async fn stopped(mut self, patience: Duration) {
        let closed = self.service.closed.clone();
        let stopped = async {
            loop {
                if self.last_heard().is_none() {
                    let run = RunView::read(self.service.store(), &self.id).await;
                    if !run.is_ok_and(|run| run.status.is_under_way()) {
                        break;
                    }
                }
                self.wait(u64::MAX).await;
            }
        };
        timeout(patience, closed.run_until_cancelled(stopped)).await.ok();
    }

    /// The last entry that the run has made, if it is running in this process.
    fn last_heard(&mut self) -> Option<u64> {
        if !self.feed.as_ref().is_some_and(|feed| feed.borrow().is_running) {
            self.feed = self.service.executor.feed(&self.id).or(self.feed.take());
        }
        let feed = self.feed.as_mut()?.borrow_and_update();
        feed.is_running.then_some(feed.last.seq)
    }

    async fn read(&mut self, position: &mut Position) -> Result<Progress> {
        let heard = self.last_heard();
        let (store, id) = (self.service.store(), &self.id);
        let (last, stored) = match heard {
            Some(last) => (last, None),
            None => RunView::read(store, id).await.map(|run| (run.last_seq, Some(run)))?,
        };
        let entries = match last > position.seq {
            true => store.entries(id, position.seq, position.seq + PAGE).await?,
            false => Vec::new(),
        };
        // Read second: once an entry is stored, the feed has every chunk that came before it.
        let seq = entries.last().map_or(position.seq, |entry| entry.seq);
        let chunks = self.feed.as_ref().map(|feed| feed.borrow().chunks(*position, seq));
        let entries = entries.iter().map(|it| (Position::of_entry(it.seq), Live::Entry(it)));
        let chunks = chunks.iter().flatten().map(|Chunk { position, address, value }| {
            (*position, Live::Chunk { address, chunk: value })
        });
        let mut news: Vec<_> = entries.chain(chunks).collect();
        news.sort_by_key(|(position, _)| *position);
        let Some((last, _)) = news.last() else {
            let stopped = stored.filter(|run| !run.status.is_under_way());
            return Ok(stopped.map_or(Progress::None, |run| Progress::Stopped(Box::new(run))));
        };
        *position = *last;
        let events = news.into_iter().map(|(position, live)| {
            let line = live.line();
            event(line["event"].as_str().unwrap_or_default(), &line).id(position.to_string())
        });
        Ok(Progress::Events(events.collect()))
    }

    /// Waits until there may be something after entry `seq`.
    async fn wait(&mut self, seq: u64) {
        let feed = self.feed.as_mut().filter(|feed| {
            let feed = feed.borrow();
            feed.is_running && feed.last.seq <= seq
        });
        match feed {
            Some(feed) => drop(feed.changed().await),
            None => {
                sleep(self.pause).await;
                self.pause = POLL[1].min(self.pause * 2);
            }
        }
    }
}

enum Progress {
    None,
    Events(Vec<Event>),
    Stopped(Box<RunView>),
}

fn event(name: &str, data: &Json) -> Event {
    Event::default().event(name).data(data.to_string())
}
