//! Gives recorded results to calls that ask the same again.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use superstep_core::schema::shorten_whole_numbers;
use superstep_core::{Address, Error, ErrorKind, Json, Payload, Result};

use crate::journal::{CallKind, RecordedCall, Recording, Store};

/// Recorded calls, each of which answers one equal request from the same node.
/// Give it to [`Call::replay`](crate::Call::replay).
pub struct Replay {
    purpose: Purpose,
    calls: Vec<(RecordedCall, OnceLock<u64>)>,
    progress: Mutex<Progress>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// What is not recorded is really called.
    Fork,
    /// What is not recorded stops the run. Effects are left to the ledger.
    Preview,
    /// The same, and effects are replayed too.
    Test,
    /// Only effects must be recorded.
    LiveTest,
}

#[derive(Default)]
struct Progress {
    unused: HashMap<(String, CallKind), VecDeque<usize>>,
    /// Work that runs again, after a retry or a question, gets what it got before.
    given: HashMap<(Address, CallKind, u32), usize>,
    misses: Vec<Miss>,
}

/// A call that a run made and an offline [`Replay`] could not answer.
#[derive(Clone, Debug)]
pub struct Miss {
    /// The work that made it.
    pub address: Address,
    /// What sort it is.
    pub kind: CallKind,
    /// What it asked.
    pub request: Payload,
    /// What the next recorded call from that node asked, if one is left.
    pub expected: Option<Payload>,
}

pub(super) struct Asked<'a> {
    pub(super) address: &'a Address,
    pub(super) slot: u32,
    pub(super) kind: CallKind,
    pub(super) name: &'a str,
    pub(super) request: &'a Payload,
}

impl Replay {
    /// The model calls, tool calls and reads of a fork's parent that the fork has yet to make.
    /// It is empty for a run with no parent in the store.
    pub async fn for_fork(store: &dyn Store, id: &str) -> Result<Arc<Self>> {
        let theirs = match store.record(id).await?.parent {
            Some(parent) => match store.entries(&parent.id, 0, u64::MAX).await {
                Err(error) if error.kind() == ErrorKind::Refused => Vec::new(),
                entries => Recording::of(&entries?).calls,
            },
            None => Vec::new(),
        };
        let own = Recording::of(&store.entries(id, 0, u64::MAX).await?).calls;
        Ok(Self::remainder(Purpose::Fork, theirs, &own))
    }

    /// For a test: nothing outside the run is called, and no effect fires.
    /// A call that is not recorded stops the run, and is among the [`misses`](Self::misses).
    pub fn offline(calls: Vec<RecordedCall>) -> Arc<Self> {
        Self::new(Purpose::Test, calls)
    }

    /// For a test with real models. Reads that are not recorded are real too. No effect fires.
    pub fn with_live_models(mut calls: Vec<RecordedCall>) -> Arc<Self> {
        calls.retain(|call| call.kind != CallKind::Model);
        Self::new(Purpose::LiveTest, calls)
    }

    pub(super) fn for_preview(theirs: Vec<RecordedCall>, own: &[RecordedCall]) -> Arc<Self> {
        Self::remainder(Purpose::Preview, theirs, own)
    }

    /// The calls that could not be answered, in order.
    pub fn misses(&self) -> Vec<Miss> {
        self.progress.lock().misses.clone()
    }

    /// The recorded calls that nothing has asked for, in order.
    pub fn unused(&self) -> Vec<&RecordedCall> {
        let mut unused: Vec<usize> =
            self.progress.lock().unused.values().flatten().copied().collect();
        unused.sort_unstable();
        unused.into_iter().map(|index| &self.calls[index].0).collect()
    }

    pub(super) fn is_offline(&self) -> bool {
        matches!(self.purpose, Purpose::Preview | Purpose::Test)
    }

    pub(super) fn plays_effects(&self) -> bool {
        matches!(self.purpose, Purpose::Test | Purpose::LiveTest)
    }

    /// `None` if the call is to be made for real.
    pub(super) fn play(&self, asked: &Asked<'_>) -> Result<Option<&RecordedCall>> {
        let (mut progress, print) = (self.progress.lock(), OnceLock::new());
        let (place, node) =
            ((asked.address.clone(), asked.kind, asked.slot), asked.address.node_path());
        // A fork that tries again wants something other than what it got.
        let again = progress.given.get(&place).copied().filter(|_| self.purpose != Purpose::Fork);
        let unused = progress.unused.entry((node.clone(), asked.kind)).or_default();
        let found = again.filter(|index| self.fits(*index, asked, &print));
        if let Some(index) = found.or_else(|| self.take(unused, asked, &print)) {
            progress.given.insert(place, index);
            return Ok(Some(&self.calls[index].0));
        }
        let is_same_tool =
            |call: &RecordedCall| call.kind == CallKind::Tool && call.name == asked.name;
        let is_miss = match asked.kind {
            CallKind::Effect => true,
            // One that was never recorded is part of the run.
            CallKind::Tool => {
                self.is_offline() && self.calls.iter().any(|(call, _)| is_same_tool(call))
            }
            CallKind::Model | CallKind::Read => self.is_offline(),
        };
        if !is_miss {
            return Ok(None);
        }
        let mut left = unused.iter().map(|index| &self.calls[*index].0);
        let expected = left.find(|call| asked.kind != CallKind::Tool || is_same_tool(call));
        progress.misses.push(Miss {
            address: asked.address.clone(),
            kind: asked.kind,
            request: asked.request.clone(),
            expected: expected.and_then(|call| call.request.clone()),
        });
        // Of this kind, so that no retry, error edge or model carries on from it.
        Err(Error::new(ErrorKind::Cancelled, format!("`{node}` made a call that is not recorded"))
            .definite())
    }

    fn new(purpose: Purpose, calls: Vec<RecordedCall>) -> Arc<Self> {
        let mut progress = Progress::default();
        for (index, call) in calls.iter().enumerate() {
            progress.unused.entry((call.node.clone(), call.kind)).or_default().push_back(index);
        }
        let calls = calls.into_iter().map(|call| (call, OnceLock::new())).collect();
        Arc::new(Self { purpose, calls, progress: Mutex::new(progress) })
    }

    fn remainder(
        purpose: Purpose,
        mut theirs: Vec<RecordedCall>,
        own: &[RecordedCall],
    ) -> Arc<Self> {
        theirs.retain(|call| call.kind != CallKind::Effect && call.result.is_ok());
        let replay = Self::new(purpose, theirs);
        for RecordedCall { node, address, kind, name, request, .. } in
            own.iter().filter(|call| call.result.is_ok())
        {
            if let Some((unused, request)) =
                replay.progress.lock().unused.get_mut(&(node.clone(), *kind)).zip(request.as_ref())
            {
                replay.take(
                    unused,
                    &Asked { address, slot: 0, kind: *kind, name, request },
                    &OnceLock::new(),
                );
            }
        }
        replay
    }

    fn take(
        &self,
        unused: &mut VecDeque<usize>,
        asked: &Asked<'_>,
        print: &OnceLock<u64>,
    ) -> Option<usize> {
        unused.remove(unused.iter().position(|index| self.fits(*index, asked, print))?)
    }

    fn fits(&self, index: usize, asked: &Asked<'_>, print: &OnceLock<u64>) -> bool {
        let (call, own_print) = &self.calls[index];
        // A test passes whichever model its connection names today.
        let is_any_name =
            call.name.is_empty() || (asked.kind == CallKind::Model && self.plays_effects());
        (is_any_name || call.name == asked.name)
            && call.request.as_ref().is_none_or(|request| {
                request == asked.request
                    || (own_print.get_or_init(|| fingerprint(request))
                        == print.get_or_init(|| fingerprint(asked.request))
                        && plain(request) == plain(asked.request))
            })
    }
}

/// A request apart from how it is written: keys in any order, and `1.0` as `1`.
fn plain(request: &Payload) -> Json {
    let mut json = request.parse().unwrap_or_default();
    shorten_whole_numbers(&mut json);
    json
}

fn fingerprint(request: &Payload) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(plain(request))
}
