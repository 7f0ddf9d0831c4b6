//! The form of a test file.

use std::collections::HashSet;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Map;
use superstep_connect::Expr;
use superstep_core::schema::{did_you_mean, hint_for_serde};
use superstep_core::{Address, Error, ErrorKind, Json, Message, Result, read_json};
use superstep_graph::CallKind;
use superstep_graph::journal::Kept;

use super::judge::VARIABLES;

const VERSION: u32 = 1;

/// A graph's test cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestFile {
    version: u32,
    /// The cases. No two have the same name.
    pub cases: Vec<Case>,
}

/// One run: what it is given from outside, and what is expected of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// What it is called.
    pub name: String,
    /// Whether its models, and the reads that it has not recorded, are really called.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub live: bool,
    /// The graph's input.
    #[serde(default)]
    pub input: Json,
    /// The time that the run takes for its start, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    /// The first state, in place of the graph's initial one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Json>,
    /// The conversation before it, if it is a later turn of a thread.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Message>,
    /// What its calls give.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<CaseCall>,
    /// What people answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// What people change on the way, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// What must come of it.
    #[serde(default)]
    pub expect: Expectation,
}

/// A call that a case answers once.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseCall {
    /// The path of the node that makes it, through agents too: `assess/model`.
    pub node: String,
    /// What sort it is.
    pub kind: CallKind,
    /// The tool's or the model's name. Only a tool's has to match.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// What it must ask; anything, if left out.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub request: Option<Json>,
    /// What it gives.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub result: Option<Json>,
    /// How it fails instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<ExpectedError>,
    /// The updates and notes of a node that is an effect as a whole, and so does not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Kept>,
}

/// A person's answer to one question or approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The path of the node that asks.
    pub node: String,
    /// The question's text, or the call to approve; anything, if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<Json>,
    /// The answer.
    pub answer: Json,
}

/// A person's change to a paused run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// It is made after this many supersteps.
    pub step: u32,
    /// The graph whose supersteps those are; the root, if left out.
    #[serde(default, skip_serializing_if = "Address::is_root")]
    pub graph: Address,
    /// The graph that is changed, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Address>,
    /// State fields and their new values.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub state: Map<String, Json>,
    /// State fields that are taken out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unset: Vec<String>,
    /// New values for edges.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<InputEdit>,
}

/// A new value in place of the one that waits on an edge.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputEdit {
    /// The edge's target.
    pub node: String,
    /// Its source.
    pub from: String,
    /// The value.
    pub value: Json,
}

/// What must come of a case. Whatever is left out is not checked, but for the status.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// How the run ends.
    pub status: Ending,
    /// The root graph's visits, in order. Those of one superstep may come in any order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<ExpectedStep>>,
    /// The output.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    /// The root graph's last state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Json>,
    /// Why it fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ExpectedError>,
    /// Expressions that must be true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assert: Vec<String>,
}

/// How a run ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// With an output.
    #[default]
    Completed,
    /// With an error.
    Failed,
    /// At a question that the case does not answer.
    Interrupted,
}

/// One visit to a node.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedStep {
    /// The node.
    pub node: String,
    /// Its output.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
}

/// An error, or as much of one as matters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectedError {
    /// Its kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<ErrorKind>,
    /// The path of the node that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// What it says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Default for TestFile {
    fn default() -> Self {
        Self { version: VERSION, cases: Vec::new() }
    }
}

impl TestFile {
    /// Reads a file's text.
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        read_json(text).map_err(Error::refused)?;
        let text = text.trim_start_matches('\u{feff}');
        let misfit = |error: serde_json::Error| {
            Error::refused(format!("{error}{}", hint_for_serde(&error.to_string())))
        };
        let Head { version } = serde_json::from_str(text).map_err(misfit)?;
        if version != VERSION {
            return Err(Error::refused(format!(
                "its version is {version}, and this Superstep reads version {VERSION}"
            )));
        }
        let file: Self = serde_json::from_str(text).map_err(misfit)?;
        file.check().map(|()| file)
    }

    /// Refuses a blank or repeated name, a call with no result, and an assertion that cannot work.
    pub fn check(&self) -> Result<()> {
        let mut names = HashSet::new();
        for case in &self.cases {
            if case.name.trim().is_empty() {
                return Err(Error::refused("a case needs a name"));
            }
            if !names.insert(&case.name) {
                return Err(Error::refused(format!("there is already a case `{}`", case.name)));
            }
            case.check().map_err(|why| Error::refused(format!("case `{}`: {why}", case.name)))?;
        }
        Ok(())
    }

    /// The case with this name.
    pub fn case(&self, name: &str) -> Result<&Case> {
        self.cases.iter().find(|case| case.name == name).ok_or_else(|| {
            let hint = did_you_mean(name, self.cases.iter().map(|case| &case.name));
            Error::refused(format!("there is no case `{name}`{hint}"))
        })
    }
}

impl Case {
    /// The same case for real models, which will not repeat themselves word for word: only its
    /// status and its assertions are checked.
    #[must_use]
    pub fn into_live(mut self) -> Self {
        self.answers.iter_mut().for_each(|answer| answer.asked = None);
        let Expectation { status, assert, .. } = self.expect;
        Self {
            live: true,
            expect: Expectation { status, assert, ..Expectation::default() },
            ..self
        }
    }

    fn check(&self) -> Result<(), String> {
        if let Some(call) =
            self.calls.iter().find(|call| call.result.is_some() == call.error.is_some())
        {
            return Err(format!("a call of `{}` needs either a `result` or an `error`", call.node));
        }
        for assertion in &self.expect.assert {
            let expression = Expr::new(assertion)
                .map_err(|why| format!("the assertion `{assertion}`: {why}"))?;
            if let Some(name) = expression.reads().unknown(&VARIABLES).into_iter().next() {
                return Err(format!(
                    "the assertion `{assertion}` reads `{name}`; it can read {}",
                    VARIABLES.join(", ")
                ));
            }
        }
        Ok(())
    }
}

/// Reads a field that is there as `Some`, even when its value is `null`.
fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(from).map(Some)
}
