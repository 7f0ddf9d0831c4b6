//! Renames a node wherever the file mentions it.

use minijinja::machinery::{Span, Token, tokenize};
use superstep_core::Json;

use super::nodes::{find, require_free};
use super::{Edited, Object, entries, list_at, object_at};
use crate::model::INTERRUPT_LISTS;
use crate::text::Text;
use crate::{form, kinds};

pub(super) fn node(graph: &mut Object, old: &str, new: &str) -> Edited {
    find(graph, old)?;
    if old == new {
        return Ok(());
    }
    require_free(object_at(graph, "nodes")?, new)?;
    rename_in_expressions(graph, old, new)?;

    for section in ["nodes", "layout"] {
        let section = object_at(graph, section)?;
        let renamed =
            |(key, value): (String, Json)| (if key == old { new.to_owned() } else { key }, value);
        *section = std::mem::take(section).into_iter().map(renamed).collect();
    }
    let replace = |name: &mut Json| {
        if *name == *old {
            *name = new.into();
        }
    };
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

/// A node's name is a key of `nodes`, and also of the output of every join that it feeds.
fn rename_in_expressions(graph: &mut Object, old: &str, new: &str) -> Edited {
    let links = links_of(graph);
    let nodes = object_at(graph, "nodes")?;
    let is_join = |name: &&str| nodes.get(*name).is_some_and(|node| node["kind"] == "join");
    let joins: Vec<&str> =
        links.iter().filter(|(from, _)| from == old).map(|(_, to)| &**to).filter(is_join).collect();
    let mut everywhere = vec![vec!["nodes"]];
    everywhere.extend(joins.iter().map(|join| vec!["nodes", join]));
    let rename_for = |owner: &str, reads_join: bool| {
        let mut holders = everywhere.clone();
        holders.extend(joins.contains(&owner).then(|| vec!["output"]));
        holders.extend(reads_join.then(|| vec!["input"]));
        Rename { holders, old, new }
    };

    for (name, node) in nodes {
        let reads_join = links.iter().any(|(from, to)| to == name && joins.contains(&&**from));
        if let Some(form) = node["kind"].as_str().and_then(kinds::form_of) {
            rename_for(name, reads_join).in_field(node, form);
        }
    }
    for branch in entries(graph, "branches") {
        let rename =
            rename_for(branch.get("from").and_then(Json::as_str).unwrap_or_default(), false);
        entries(branch, "cases")
            .filter_map(|case| case.get_mut("when"))
            .for_each(|when| rename.in_text(when, true));
    }
    for edge in entries(graph, "edges")
        .filter(|edge| joins.iter().any(|join| edge.get("from").is_some_and(|from| from == join)))
    {
        for path in edge
            .get_mut("map")
            .and_then(Json::as_object_mut)
            .into_iter()
            .flat_map(Object::values_mut)
        {
            let rest = path.as_str().and_then(|path| path.strip_prefix(old));
            if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with('.')) {
                *path = format!("{new}{rest}").into();
            }
        }
    }
    Ok(())
}

/// The edges and branch arms that deliver a whole value.
fn links_of(graph: &Object) -> Vec<(String, String)> {
    let pair = |from: Option<&Json>, to: Option<&Json>| {
        Some((from?.as_str()?.to_owned(), to?.as_str()?.to_owned()))
    };
    let is_join = |graph: &Object, name: &str| {
        graph.get("nodes").is_some_and(|nodes| nodes[name]["kind"] == "join")
    };
    let list = |key: &str| graph.get(key).and_then(Json::as_array).into_iter().flatten();
    let mut links = Vec::new();
    for edge in list("edges") {
        let whole = |(_, to): &(String, String)| edge["map"].is_null() || is_join(graph, to);
        links.extend(pair(edge.get("from"), edge.get("to")).filter(whole));
    }
    for branch in list("branches") {
        let cases = branch["cases"].as_array().into_iter().flatten().map(|case| case.get("to"));
        links.extend(
            cases.chain([branch.get("else")]).filter_map(|to| pair(branch.get("from"), to)),
        );
    }
    links
}

/// Replaces the key `old` of some values, each given by its path from a variable.
struct Rename<'a> {
    holders: Vec<Vec<&'a str>>,
    old: &'a str,
    new: &'a str,
}

impl Rename<'_> {
    fn in_field(&self, value: &mut Json, form: &Json) {
        match (form["x-editor"].as_str(), value) {
            (Some("expression"), value) => self.in_text(value, true),
            (Some("template"), value) => self.in_text(value, false),
            (Some("tools_node"), name) if *name == *self.old => *name = self.new.into(),
            (Some("node"), node) => {
                // Here `input` is a call's arguments, whatever the agent takes.
                let holders = self.holders.iter().filter(|path| path[0] == "nodes").cloned();
                let inner = Self { holders: holders.collect(), ..*self };
                form::for_each_part(node, form, |value, form| inner.in_field(value, form));
            }
            (_, value) => {
                form::for_each_part(value, form, |value, form| self.in_field(value, form))
            }
        }
    }

    fn in_text(&self, value: &mut Json, is_expression: bool) {
        let Some(text) = Text::from_json(value) else { return };
        let mut source = text.to_string();
        // Text that does not parse is renamed as far as it does.
        let tokens: Vec<_> =
            tokenize(&text, is_expression, Default::default()).map_while(Result::ok).collect();
        for start in (0..tokens.len()).rev() {
            if let Some(range) = self.mention(&tokens, start) {
                source.replace_range(range, &self.accessor());
            }
        }
        if source != *text {
            *value = source.into();
        }
    }

    /// The `.old` or `["old"]` of a path that starts at this token, if it is one to rename.
    fn mention(
        &self,
        tokens: &[(Token<'_>, Span)],
        start: usize,
    ) -> Option<std::ops::Range<usize>> {
        let Token::Ident(variable) = tokens[start].0 else { return None };
        if start > 0 && matches!(tokens[start - 1].0, Token::Dot) {
            return None;
        }
        let (mut path, mut rest) = (vec![variable], &tokens[start + 1..]);
        loop {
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
                _ => return None,
            };
            if key == self.old && self.holders.contains(&path) {
                return Some(
                    rest[0].1.start_offset as usize..rest[length - 1].1.end_offset as usize,
                );
            }
            path.push(key);
            rest = &rest[length..];
        }
    }

    fn accessor(&self) -> String {
        let plain = self.new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !self.new.starts_with(|c: char| c.is_ascii_digit());
        if plain { format!(".{}", self.new) } else { format!("[{}]", Json::from(self.new)) }
    }
}
