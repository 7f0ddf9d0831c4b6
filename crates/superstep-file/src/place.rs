//! Where in a graph file something was found, and the list of such findings.

use std::fmt::Display;

use superstep_core::Json;

use crate::{Document, EdgeEnds, Fix, Problem, Severity};

/// A path of keys and indices from the top of a graph file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place(Vec<String>);

impl Place {
    pub(crate) fn top(key: &str) -> Self {
        Self::default().at(key)
    }

    pub(crate) fn node(name: &str) -> Self {
        Self::top("nodes").at(name)
    }

    pub(crate) fn at(&self, key: impl Display) -> Self {
        let mut path = self.0.clone();
        path.push(key.to_string());
        Self(path)
    }

    /// Follows a dotted path.
    pub(crate) fn along(&self, path: &str) -> Self {
        path.split('.').filter(|key| !key.is_empty()).fold(self.clone(), |place, key| place.at(key))
    }

    pub(crate) fn keys(&self) -> &[String] {
        &self.0
    }

    /// The node that it is in.
    pub(crate) fn owner(&self) -> Option<&str> {
        self.0.get(1).filter(|_| self.0[0] == "nodes").map(String::as_str)
    }

    /// What a graph has here; null if nothing.
    pub(crate) fn find<'a>(&self, graph: &'a Json) -> &'a Json {
        self.0.iter().fold(graph, |value, key| child(value, key))
    }

    pub(crate) fn find_mut<'a>(&self, graph: &'a mut Json) -> Option<&'a mut Json> {
        self.0.iter().try_fold(graph, |value, key| match value {
            Json::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
            _ => value.get_mut(key),
        })
    }
}

/// A field of an object or an item of a list; null if there is none.
pub(crate) fn child<'a>(value: &'a Json, key: &str) -> &'a Json {
    match key.parse::<usize>() {
        Ok(index) if value.is_array() => &value[index],
        _ => &value[key],
    }
}

/// What checking one file has found so far.
#[derive(Debug, Default)]
pub(crate) struct Findings(Vec<(Severity, Place, String, Vec<Fix>)>);

impl Findings {
    pub(crate) fn error(&mut self, place: Place, message: impl Display) {
        self.add(Severity::Error, place, message);
    }

    pub(crate) fn warning(&mut self, place: Place, message: impl Display) {
        self.add(Severity::Warning, place, message);
    }

    pub(crate) fn add(&mut self, severity: Severity, place: Place, message: impl Display) {
        self.0.push((severity, place, message.to_string(), Vec::new()));
    }

    /// Adds ways to mend the latest finding.
    pub(crate) fn offer(&mut self, fixes: impl IntoIterator<Item = Fix>) {
        if let Some((.., offered)) = self.0.last_mut() {
            offered.extend(fixes);
        }
    }

    /// The findings as problems of `file`, in the order of their lines.
    pub(crate) fn into_problems(self, file: &str, document: &Document) -> Vec<Problem> {
        let describe = |(severity, place, message, fixes): (Severity, Place, String, _)| {
            let (line, column) = document.locate(&place);
            let mut problem = Problem {
                severity,
                fixes,
                line: Some(line),
                column: Some(column),
                ..Problem::in_file(file, message)
            };
            let field = attribute(&mut problem, place.keys(), document.json());
            problem.field = (!field.is_empty()).then(|| field.join("."));
            problem
        };
        let mut problems: Vec<Problem> = self.0.into_iter().map(describe).collect();
        problems.sort_by_key(|problem| (problem.line, problem.column));
        problems.dedup();
        problems
    }
}

/// Ties a problem to its node, edge or branch, and returns the rest of the path.
fn attribute<'a>(problem: &mut Problem, path: &'a [String], graph: &Json) -> &'a [String] {
    let text = |value: &Json| value.as_str().map(str::to_owned);
    let ends = |from: &Json, to: &Json| Some(EdgeEnds { from: text(from)?, to: text(to)? });
    let [section, key, rest @ ..] = path else { return path };
    match (section.as_str(), key.parse::<usize>()) {
        ("nodes", _) => problem.node = Some(key.clone()),
        ("edges", Ok(index)) => {
            problem.edge = ends(&graph[section][index]["from"], &graph[section][index]["to"]);
            if problem.edge.is_none() {
                return path;
            }
        }
        ("branches", Ok(index)) => {
            let branch = &graph[section][index];
            problem.branch = u32::try_from(index).ok();
            problem.node = text(&branch["from"]);
            problem.edge = match rest {
                [key] if key == "else" => ends(&branch["from"], &branch["else"]),
                [_, case, ..] => case
                    .parse::<usize>()
                    .ok()
                    .and_then(|case| ends(&branch["from"], &branch["cases"][case]["to"])),
                _ => None,
            };
        }
        _ => return path,
    }
    rest
}
