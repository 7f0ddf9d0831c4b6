//! Finds a request that a run's family has carried out at another address. A model that is asked
//! afresh gives its tool call a new id, and a list may come in another order.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use superstep_core::{Address, Json, Payload, Reason, Result, Segment};

use super::sending::Use;
use crate::journal::{EffectOutcome, without_key};

/// The field of a question's `info` that holds a [`Twin`].
pub(super) const DONE_ELSEWHERE: &str = "done_elsewhere";

/// Where the same node or tool carried out the same request, and what came of it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Twin {
    pub(super) at: Address,
    pub(super) result: Json,
}

/// A ledger's finished effects, by their sender and request.
pub(super) type Twins = HashMap<(Vec<String>, Json), Twin>;

impl Use {
    /// The twin of a request that a person is to be asked about.
    pub(super) async fn twin(
        &self,
        (reason, slot): (Reason, u32),
        request: &Payload,
        key: &str,
    ) -> Result<Option<Twin>> {
        // A question stays as it was shown, or an effect done meanwhile would void its answer.
        let (asked, wanted) = (self.ctx.raised(reason, slot), request.parse::<Json>()?);
        if let Some(asked) = asked.filter(|asked| asked.interrupt.info["request"] == wanted) {
            return Ok(Option::deserialize(&asked.interrupt.info[DONE_ELSEWHERE])?);
        }
        let twins = self.ctx.run().ledger.twins.get_or_try_init(|| self.finished()).await?;
        Ok(twins.get(&identity(self.ctx.address(), request, key)?).cloned())
    }

    async fn finished(&self) -> Result<Twins> {
        let mut twins = Twins::new();
        let Some((store, id)) = &self.ctx.run().settings.store else { return Ok(twins) };
        for line in store.ledger(id).await? {
            if let EffectOutcome::Done { result, .. } = line.outcome {
                let identity = identity(&line.address, &line.request, &line.key)?;
                twins.insert(identity, Twin { at: line.address, result: result.parse()? });
            }
        }
        Ok(twins)
    }
}

/// An effect less what differs between runs: its key, visit counts, call ids and item numbers.
fn identity(address: &Address, request: &Payload, key: &str) -> Result<(Vec<String>, Json)> {
    let (mut sender, mut follows_node) = (Vec::new(), false);
    for segment in address.segments() {
        let is_node = matches!(segment, Segment::Node { .. });
        let (Segment::Node { name, .. } | Segment::Part(name)) = segment;
        if is_node || !follows_node {
            sender.push(name.into_owned());
        }
        follows_node = is_node;
    }
    Ok((sender, without_key(request, key).parse()?))
}
