//! Renames nodes wherever the file mentions them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use minijinja::machinery::{Span, Token, tokenize};
use superstep_core::Json;

use super::nodes::{find, require_free};
use super::{Edited, Object, entries, flow, list_at, object_at, rename_keys};
use crate::code::{Language, accessor};
use crate::model::INTERRUPT_LISTS;
use crate::text::Text;
use crate::{form, kinds};

/// New names by old ones.
type Names = HashMap<String, String>;

pub(crate) fn node(graph: &mut Object, old: &str, new: &str) -> Edited {
    find(graph, old)?;
    if old == new {
        return Ok(());
    }
    require_free(object_at(graph, "nodes")?, new)?;
    nodes(graph, &Names::from([(old.into(), new.into())]))
}

pub(super) fn nodes(graph: &mut Object, names: &Names) -> Edited {
    rename_in_expressions(graph, names)?;
    for section in ["nodes", "layout"] {
        rename_keys(object_at(graph, section)?, |key| names.get(key).map(String::as_str));
    }
    let replace = |name: &mut Json| replace_name(name, names);
    let replace_ends = |link: &mut Object| {
        link.iter_mut()
            .filter(|(key, _)| ["from", "to", "else"].contains(&key.as_str()))
            .for_each(|(_, name)| replace(name));
    };
    entries(graph, "edges").for_each(replace_ends);
    for branch in entries(graph, "branches") {
        replace_ends(branch);
        entries(branch, "cases").for_each(replace_ends);
    }
    for key in INTERRUPT_LISTS {
        list_at(graph, key)?.iter_mut().for_each(replace);
    }
    Ok(())
}

/// Renames a node in an expression that sees only `nodes`, as a test's assertion does.
pub(crate) fn in_assertion(expression: &mut Json, old: &str, new: &str) {
    let names = Names::from([(old.into(), new.into())]);
    let rename = Rename { names: &names, joins: &HashSet::new(), joined: Vec::new() };
    rename.in_text(expression, Language::Expression);
}

fn replace_name(name: &mut Json, names: &Names) {
    if let Some(new) = name.as_str().and_then(|old| names.get(old)) {
        *name = new.as_str().into();
    }
}

/// A node's name is a key of `nodes`, and also of the output of every join that it feeds.
fn rename_in_expressions(graph: &mut Object, names: &Names) -> Edited {
    let nodes = object_at(graph, "nodes")?.iter();
    let joins = nodes.filter(|(_, node)| node["kind"] == "join").map(|(name, _)| name.clone());
    let joins: HashSet<String> = joins.collect();
    let after_joins: HashSet<String> = flow::links(graph)
        .filter(|(from, _, edge)| {
            joins.contains(*from) && edge.is_none_or(|it| it["map"].is_null())
        })
        .map(|(_, to, _)| to.to_owned())
        .collect();
    let rename_for = |owner: &str| {
        let is_join = joins.contains(owner);
        let joined = [("output", is_join), ("input", is_join || after_joins.contains(owner))];
        let joined = joined.into_iter().filter_map(|(variable, is)| is.then_some(variable));
        Rename { names, joins: &joins, joined: joined.collect() }
    };

    for (name, node) in object_at(graph, "nodes")? {
        if let Some(form) = node["kind"].as_str().and_then(kinds::form_of) {
            rename_for(name).in_field(node, form);
        }
    }
    for branch in entries(graph, "branches") {
        let rename = rename_for(branch.get("from").and_then(Json::as_str).unwrap_or_default());
        entries(branch, "cases")
            .filter_map(|case| case.get_mut("when"))
            .for_each(|when| rename.in_text(when, Language::Expression));
    }
    let leaves_join = |edge: &&mut Object| {
        edge.get("from").and_then(Json::as_str).is_some_and(|from| joins.contains(from))
    };
    let maps = entries(graph, "edges").filter(leaves_join).filter_map(|edge| edge.get_mut("map"));
    for path in maps.filter_map(Json::as_object_mut).flat_map(Object::values_mut) {
        let Json::String(path) = path else { continue };
        let first = path.find('.').unwrap_or(path.len());
        if let Some(new) = names.get(&path[..first]) {
            path.replace_range(..first, new);
        }
    }
    Ok(())
}

/// Replaces the keys that are names of nodes.
struct Rename<'a> {
    names: &'a Names,
    joins: &'a HashSet<String>,
    /// The variables that hold a join's output here.
    joined: Vec<&'static str>,
}

impl Rename<'_> {
    fn in_field(&self, value: &mut Json, form: &Json) {
        match (form["x-editor"].as_str(), Language::of(form)) {
            (_, Some(language)) if language.is_jinja() => self.in_text(value, language),
            (Some("tools_node"), _) => replace_name(value, self.names),
            (Some("node"), _) => {
                // Here `input` is a call's arguments, whatever the agent takes.
                let inner = Self { joined: Vec::new(), ..*self };
                form::for_each_part(value, form, |value, form| inner.in_field(value, form));
            }
            _ => form::for_each_part(value, form, |value, form| self.in_field(value, form)),
        }
    }

    fn in_text(&self, value: &mut Json, language: Language) {
        let Some(text) = Text::from_json(value) else { return };
        // Text that does not parse is renamed as far as it does.
        let tokens = tokenize(&text, language == Language::Expression, Default::default());
        let tokens: Vec<_> = tokens.map_while(Result::ok).collect();
        let mentions = (0..tokens.len()).flat_map(|start| self.mentions(&tokens, start));
        let mut source = text.to_string();
        for (range, new) in Vec::from_iter(mentions).into_iter().rev() {
            source.replace_range(range, &accessor(new));
        }
        if source != *text {
            *value = source.into();
        }
    }

    /// Each `.old` or `["old"]` to rename in a path that starts at this token, with its new name.
    fn mentions(&self, tokens: &[(Token<'_>, Span)], start: usize) -> Vec<(Range<usize>, &str)> {
        let mut found = Vec::new();
        let Token::Ident(variable) = tokens[start].0 else { return found };
        if start > 0 && matches!(tokens[start - 1].0, Token::Dot) {
            return found;
        }
        let mut holds_names = variable == "nodes" || self.joined.contains(&variable);
        let mut rest = &tokens[start + 1..];
        while holds_names {
            let (key, length) = match rest {
                [(Token::Dot, _), (Token::Ident(key), _), ..] => (*key, 2),
                [(Token::BracketOpen, _), (Token::Str(key), _), (Token::BracketClose, _), ..] => {
                    (*key, 3)
                }
                [
                    (Token::BracketOpen, _),
                    (Token::String(key), _),
                    (Token::BracketClose, _),
                    ..,
                ] => (&**key, 3),
                _ => break,
            };
            let range = rest[0].1.start_offset as usize..rest[length - 1].1.end_offset as usize;
            found.extend(self.names.get(key).map(|new| (range, new.as_str())));
            holds_names = self.joins.contains(key);
            rest = &rest[length..];
        }
        found
    }
}
