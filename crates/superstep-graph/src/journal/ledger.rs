//! The lines of the effect ledger, which a run shares with its forks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep_core::{Address, Error, Payload, Result};

use super::Kept;

/// What repeating a piece of work would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Nothing: it simply runs again.
    #[default]
    None,
    /// Nothing more, given the same key: after an unknown outcome the stored request is sent again.
    Idempotent,
    /// It would happen twice: after an unknown outcome the run waits for a person.
    Once,
}

/// The ledger's line for one effect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EffectRecord {
    /// The idempotency key.
    pub key: String,
    /// The visit or call that made it.
    pub address: Address,
    /// What repeating it would do.
    pub effect: Effect,
    /// What was sent.
    pub request: Payload,
    /// How often it has been sent.
    pub attempts: u32,
    /// What is known of the result.
    pub outcome: EffectOutcome,
}

/// What is known of an effect's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EffectOutcome {
    /// It is about to be sent, or is in flight. If the run is not live, the outcome is unknown.
    Intended,
    /// It was sent, and there is no telling whether it happened.
    Unknown {
        /// What came back instead of a result.
        error: String,
    },
    /// It certainly did not happen.
    Failed {
        /// Why.
        error: String,
    },
    /// It happened.
    Done {
        /// Its result.
        result: Payload,
        /// Whether a person supplied the result.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        supplied: bool,
        /// What the node left for its barrier, when the whole node is the effect.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kept: Option<Kept>,
    },
}

impl EffectRecord {
    /// Whether this takes the place of the ledger's line for its key. Forks run side by side, so
    /// a store asks in the transaction that writes it. An error means that it must not be sent.
    pub fn replaces(&self, earlier: &Self) -> Result<bool> {
        let is_done = matches!(earlier.outcome, EffectOutcome::Done { .. });
        match self.outcome {
            EffectOutcome::Intended if is_done || earlier.attempts >= self.attempts => {
                Err(Error::msg(format!(
                    "a run that shares this one's ledger has just sent the effect at `{}`; resume to see how that went",
                    self.address
                )))
            }
            EffectOutcome::Done { .. } => Ok(true),
            _ => Ok(!is_done && self.attempts >= earlier.attempts),
        }
    }
}

impl EffectOutcome {
    pub(crate) fn may_have_happened(&self) -> bool {
        matches!(self, Self::Unknown { .. } | Self::Done { .. })
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self, Self::Intended | Self::Unknown { .. })
    }
}
