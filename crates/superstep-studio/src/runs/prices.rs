//! What models cost, as the user has written it in the workspace.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;

use super::view::Tokens;
use crate::disk::write_atomically;
use crate::{Failure, Runs, Workspace, parse_json, read_text};

const FILE: &str = "superstep.prices.json";

/// What a million tokens of one model cost, in any one currency.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Price {
    /// The model's name, as traces show it.
    pub model: String,
    /// For tokens sent; `None` if it is not set.
    #[specta(type = Option<Number>)]
    pub input: Option<f64>,
    /// For tokens generated.
    #[specta(type = Option<Number>)]
    pub output: Option<f64>,
    /// For tokens sent that the provider had cached, if they cost less.
    #[serde(default)]
    #[specta(type = Option<Number>, optional)]
    pub cached_input: Option<f64>,
}

/// The prices of a workspace, by model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices(BTreeMap<String, Rates>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rates {
    input: f64,
    output: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cached_input: Option<f64>,
}

/// The tokens that a run paid for. Calls that it inherited or reused cost nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct Usage {
    /// Those sent.
    #[specta(type = Number)]
    pub input_tokens: u64,
    /// Those generated.
    #[specta(type = Number)]
    pub output_tokens: u64,
    /// What the models that have a price cost; `None` if none of them has.
    #[specta(type = Option<Number>)]
    pub cost: Option<f64>,
    /// The models that have no price.
    pub unpriced: Vec<String>,
}

impl Prices {
    /// A workspace's prices; none if it has no file of them.
    pub fn of(workspace: &Workspace) -> Result<Self, Failure> {
        let file = workspace.folder().join(FILE);
        if !file.exists() {
            return Ok(Self::default());
        }
        let json = parse_json(&read_text(&file)?, file.display())?;
        let prices: Self = serde_json::from_value(json).map_err(|it| Failure::at(&file, it))?;
        prices.checked().map_err(|why| Failure::at(&file, why))
    }

    /// The prices of the workspace that a database belongs to, else of the one around `folder`.
    pub fn around(runs: &Runs, folder: &Path) -> Result<Self, Failure> {
        let workspace = Workspace::owning(runs.file()).or_else(|| Workspace::around(folder));
        workspace.as_ref().map_or_else(|| Ok(Self::default()), Self::of)
    }

    /// Prices from a list. A model with no price at all is left out.
    pub(crate) fn from_list(list: Vec<Price>) -> Result<Self, Failure> {
        let mut prices = Self::default();
        for Price { model, input, output, cached_input } in list {
            let model = model.trim();
            let rates = match (input, output) {
                (None, None) => continue,
                _ if model.is_empty() => return Err(Failure::new("a price needs a model's name")),
                (Some(input), Some(output)) => Rates { input, output, cached_input },
                _ => {
                    let advice = "needs both an input and an output price; 0 means free";
                    return Err(Failure::new(format!("`{model}` {advice}")));
                }
            };
            if prices.0.insert(model.to_owned(), rates).is_some() {
                return Err(Failure::new(format!("`{model}` is listed twice")));
            }
        }
        prices.checked()
    }

    /// Every price, then an empty one for each model in `seen` that has none.
    pub(crate) fn list(&self, seen: impl IntoIterator<Item = String>) -> Vec<Price> {
        let unpriced = seen.into_iter().filter(|model| !self.0.contains_key(model));
        let price = |model: String| {
            let rates = self.0.get(&model);
            let (input, output) = rates.map(|it| (it.input, it.output)).unzip();
            Price { model, input, output, cached_input: rates.and_then(|it| it.cached_input) }
        };
        self.0.keys().cloned().chain(unpriced).map(price).collect()
    }

    pub(crate) fn save(&self, workspace: &Workspace) -> Result<(), Failure> {
        let text = serde_json::to_string_pretty(self).map_err(Failure::new)? + "\n";
        write_atomically(&workspace.folder().join(FILE), text.as_bytes())
    }

    pub(super) fn cost(&self, model: &str, tokens: Tokens) -> Option<f64> {
        let rates = self.0.get(model)?;
        let cached = tokens.cached_tokens.min(tokens.input_tokens);
        let parts = [
            (tokens.input_tokens - cached, rates.input),
            (cached, rates.cached_input.unwrap_or(rates.input)),
            (tokens.output_tokens, rates.output),
        ];
        Some(parts.iter().map(|(count, rate)| *count as f64 * rate).sum::<f64>() / 1e6)
    }

    pub(super) fn usage(&self, by_model: &BTreeMap<String, Tokens>) -> Usage {
        let mut usage = Usage::default();
        for (model, tokens) in by_model {
            usage.input_tokens = usage.input_tokens.saturating_add(tokens.input_tokens);
            usage.output_tokens = usage.output_tokens.saturating_add(tokens.output_tokens);
            match self.cost(model, *tokens) {
                Some(cost) => *usage.cost.get_or_insert_default() += cost,
                None => usage.unpriced.push(model.clone()),
            }
        }
        usage
    }

    fn checked(self) -> Result<Self, Failure> {
        let is_negative =
            |it: &Rates| it.input.min(it.output).min(it.cached_input.unwrap_or(0.0)) < 0.0;
        match self.0.iter().find(|(_, rates)| is_negative(rates)) {
            Some((model, _)) => Err(Failure::new(format!("the price of `{model}` is negative"))),
            None => Ok(self),
        }
    }
}
