//! Evaluates the code in a field on values from an earlier run.

use std::collections::BTreeMap;

use serde_json::json;
use superstep_connect::{Expr, Scope, Sql, Template, UrlTemplate};
use superstep_core::{Error, Json, Result};
use superstep_graph::Effect;

use super::{Language, accessor};
use crate::edit::set_at;
use crate::model::{Graph, Link, Route, Site};
use crate::text::Text;
use crate::{Bundle, Trial};

/// What one node saw when it ran, or would have. What is not known is `None`.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// What its edges delivered.
    pub input: Option<Json>,
    /// What it sent on.
    pub output: Option<Json>,
    /// The state when it started; if not known, the graph's initial state is used.
    pub state_before: Option<Json>,
    /// The state once its step had ended.
    pub state_after: Option<Json>,
    /// The graph's input.
    pub start: Option<Json>,
    /// The other nodes' latest outputs.
    pub nodes: BTreeMap<String, Json>,
    /// Any further variables, such as `started_at`.
    pub others: BTreeMap<&'static str, Json>,
}

/// What the code in a field comes to.
pub enum Evaluated {
    /// An expression's value.
    Value(Json),
    /// A template's text.
    Text(String),
    /// The parameters of SQL that writes, and so is not run.
    Parameters(Json),
    /// A script or SQL that only reads: this runs it, and nothing else.
    Runnable(Bundle),
    /// It reads this variable, whose value is not known.
    Lacks(String),
}

impl Seen {
    /// A trial of `node` on `input`, among these values.
    pub fn trial(&self, node: &str, input: Json) -> Trial {
        Trial {
            node: node.into(),
            input,
            state: self.state_before.clone(),
            nodes: self.nodes.clone(),
        }
    }

    fn variable(&self, site: &Site<'_>, name: &str) -> Option<Json> {
        let initial = || Some(site.graph.initial_state.clone().unwrap_or_else(|| json!({})));
        match name {
            "input" => {
                let Some(node) = site.node else { return self.start.clone() };
                let whole = self.input.as_ref().filter(|_| !node.is_inner())?;
                let input = node.common.input_key.as_ref().map_or(whole, |key| &whole[key]);
                Some(node.input.schema.conform(input.clone()).unwrap_or_else(|_| input.clone()))
            }
            "output" if site.node.is_none() => self.start.clone(),
            "output" => self.output.clone(),
            "state" if site.sees_output && !site.is_update => {
                self.state_after.clone().or_else(initial)
            }
            "state" => self.state_before.clone().or_else(initial),
            "start" => self.start.clone(),
            "nodes" => Some(self.nodes.clone().into_iter().collect()),
            "idempotency_key" => Some("preview".into()),
            _ => self.others.get(name).cloned(),
        }
    }

    fn evaluate(
        &self,
        site: &Site<'_>,
        language: Language,
        text: &str,
        is_url: bool,
    ) -> Result<Evaluated> {
        let (reads, mut scope) = (language.reads(text)?, Scope::new());
        for name in site.names().into_iter().filter(|name| reads.uses(name)) {
            match self.variable(site, name) {
                Some(value) => scope = scope.with(name, value),
                None => return Ok(Evaluated::Lacks(name.into())),
            }
        }
        Ok(match language {
            Language::Expression => Evaluated::Value(Expr::new(text)?.eval(&scope)?),
            _ if is_url => Evaluated::Text(UrlTemplate::new(text)?.render(&scope)?),
            _ => Evaluated::Text(Template::new(text)?.render(&scope)?),
        })
    }
}

impl Bundle {
    /// The node of the root graph that a field is in, or that its branch leaves.
    pub fn owner(&self, path: &[String]) -> Option<&str> {
        Some(self.root_graph()?.site(path).owner).filter(|owner| !owner.is_empty())
    }

    /// The nodes, and `start`, whose outputs reach a node of the root graph.
    pub fn sources(&self, node: &str) -> Vec<&str> {
        self.root_graph()
            .into_iter()
            .flat_map(|graph| data_into(graph, node))
            .map(|link| link.from)
            .collect()
    }

    /// What a node of the root graph would be given if its sources sent these outputs.
    pub fn delivered(&self, node: &str, outputs: &BTreeMap<String, Json>) -> Option<Json> {
        let graph = self.root_graph()?;
        let (links, target) = (data_into(graph, node), graph.nodes.get(node)?);
        let dotted = |path: &str| Vec::from_iter(path.split_terminator('.').map(str::to_owned));
        let mut filled = Vec::new();
        for (link, output) in links.iter().filter_map(|it| Some((it, outputs.get(it.from)?))) {
            let within = Vec::from_iter(target.joins().then(|| link.from.to_owned()));
            let Some(map) = link.map else {
                filled.push((within, output));
                continue;
            };
            for (to, from) in map {
                let part = from.split_terminator('.').fold(output, crate::place::child);
                filled.push(([within.clone(), dotted(to)].concat(), part));
            }
        }
        filled.first()?;
        filled.extend(target.common.constants.iter().map(|(path, value)| (dotted(path), value)));
        let mut holder = serde_json::Map::new();
        for (path, value) in filled {
            set_at(&mut holder, &[vec![String::new()], path].concat(), Some(value.clone())).ok()?;
        }
        holder.shift_remove("")
    }

    /// Evaluates `text` as the field at `path` of the root graph. Nothing is opened or sent.
    pub fn evaluate(&self, path: &[String], text: &str, seen: &Seen) -> Result<Evaluated> {
        let no_code = || Error::refused("this field holds no code");
        let (graph, language) = self.root_graph().zip(self.language(path)).ok_or_else(no_code)?;
        let site = graph.site(path);
        if language.is_jinja() {
            return seen.evaluate(
                &site,
                language,
                text,
                path.last().is_some_and(|key| key == "url"),
            );
        }
        let (node, document) = site.node.zip(self.document(self.root())).ok_or_else(no_code)?;
        let query = Sql::new("", text);
        if language == Language::Sql && (node.is_inner() || query.default_effect() != Effect::None)
        {
            let mut parameters = json!({});
            for name in query.parameters() {
                let given = Text::from_json(&node.place.find(document.json())["params"][name]);
                let source =
                    given.map_or_else(|| format!("input{}", accessor(name)), |it| it.to_string());
                match seen.evaluate(&site, Language::Expression, &source, false)? {
                    Evaluated::Value(value) => parameters[name] = value,
                    other => return Ok(other),
                }
            }
            return Ok(Evaluated::Parameters(parameters));
        }
        let Some(input) = seen.input.clone().filter(|_| !node.is_inner()) else {
            return Ok(Evaluated::Lacks("input".into()));
        };
        let edited = document.rewritten(|graph| {
            for field in ["set", "append", "retry", "effect"] {
                set_at(graph, node.place.at(field).keys(), None)?;
            }
            set_at(graph, path, Some(text.into()))
        });
        let edited = edited.map_err(|error| Error::refused(error.to_string()))?;
        let alone = Bundle::of_documents(self.root(), |file| match file == self.root() {
            true => Ok(Ok(edited.clone())),
            false => Err(std::io::ErrorKind::NotFound.into()),
        });
        Ok(Evaluated::Runnable(alone.trying(seen.trial(&node.name, input))))
    }
}

fn data_into<'a>(graph: &'a Graph, node: &str) -> Vec<Link<'a>> {
    let mut links = graph.links();
    links.retain(|link| link.to == node && link.carries_data && link.route != Route::Error);
    links
}
