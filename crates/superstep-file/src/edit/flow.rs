//! Edits that depend on the shape of the whole graph: joins and loops.

use std::collections::HashSet;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};
use serde_json::json;
use superstep_core::Json;

use super::{EditError, Edited, Object, list_at, nodes};
use crate::model::START;

/// How many times a newly drawn loop may go round before the run fails.
const ROUNDS: usize = 10;

/// The two ends of every edge and branch arm, each with the edge if it is one.
pub(crate) fn links(graph: &Object) -> impl Iterator<Item = (&str, &str, Option<&Json>)> {
    let list = |key: &str| graph.get(key).and_then(Json::as_array).into_iter().flatten();
    let edges = list("edges").map(|edge| (&edge["from"], &edge["to"], Some(edge)));
    let arms = list("branches").flat_map(|branch| {
        let cases = branch["cases"].as_array().into_iter().flatten().map(|case| &case["to"]);
        cases.chain([&branch["else"]]).map(|to| (&branch["from"], to, None))
    });
    edges.chain(arms).filter_map(|(from, to, edge)| Some((from.as_str()?, to.as_str()?, edge)))
}

/// The nodes that are on a cycle.
pub(crate) fn looping(graph: &Object) -> HashSet<&str> {
    let flow = DiGraphMap::<_, ()>::from_edges(links(graph).map(|(from, to, _)| (from, to)));
    let groups = petgraph::algo::kosaraju_scc(&flow).into_iter();
    groups.filter(|it| it.len() > 1 || flow.contains_edge(it[0], it[0])).flatten().collect()
}

/// Gives a graph that has just gained a loop room to go round it, and returns the new limit.
pub(crate) fn limit_new_loop(before: &Object, graph: &mut Object) -> Option<usize> {
    let is_pregel = |it: &Object| it.get("mode").is_none_or(|it| it.is_null() || it == "pregel");
    let has_limit = |it: &Object| it.get("max_steps").is_some_and(|limit| !limit.is_null());
    let is_same =
        ["edges", "branches", "mode"].iter().all(|key| before.get(*key) == graph.get(*key));
    if is_same || !is_pregel(graph) || has_limit(graph) || has_limit(before) {
        return None;
    }
    let in_loops = looping(graph).len();
    if in_loops <= if is_pregel(before) { looping(before).len() } else { 0 } {
        return None;
    }
    let nodes = graph.get("nodes").and_then(Json::as_object).map_or(0, Object::len);
    let limit = (nodes + ROUNDS * in_loops).next_multiple_of(10);
    graph.insert("max_steps".into(), limit.into());
    Some(limit)
}

fn reached<'a>(links: impl Iterator<Item = (&'a str, &'a str)>, from: &'a str) -> HashSet<&'a str> {
    let flow = DiGraphMap::<_, ()>::from_edges(links);
    Dfs::new(&flow, from).iter(&flow).collect()
}

fn is_plain(edge: &Json) -> bool {
    edge["on"].is_null() && edge["only"] != "data"
}

/// The sources that a join before `target` should wait for. It must not wait for an edge that
/// comes back round a loop, nor, if enough others always arrive, for one that lies behind a branch.
fn sources_to_join(graph: &Object, target: &str) -> Vec<String> {
    let plain = || links(graph).filter(|(.., edge)| edge.is_some_and(is_plain));
    let ahead = links(graph).filter(|(from, ..)| *from != target);
    let ahead = reached(ahead.map(|(from, to, _)| (from, to)), START);
    let after = reached(links(graph).map(|(from, to, _)| (from, to)), target);
    let always = plain().filter(|(from, ..)| *from != target).map(|(from, to, _)| (from, to));
    let always = reached(always, START);

    let sources = plain().filter(|(from, to, _)| *to == target && from != to);
    let sources = sources.map(|(from, ..)| from);
    let (sure, unsure): (Vec<_>, Vec<_>) = sources
        .filter(|from| ahead.contains(from) || !after.contains(from))
        .partition(|from| always.contains(from));
    let unsure = if sure.len() < 2 { unsure } else { Vec::new() };
    sure.into_iter().chain(unsure).map(str::to_owned).collect()
}

/// Mappings move behind the join, so that the target is given the same fields as before.
pub(super) fn insert_join(graph: &mut Object, before: &str) -> Edited {
    nodes::require_known(graph, before)?;
    let sources = sources_to_join(graph, before);
    if sources.len() < 2 {
        return Err(EditError::new(format!("fewer than two edges meet at `{before}`")));
    }
    let join = nodes::add(graph, "join", None, None)?;
    let edges = list_at(graph, "edges")?;
    let (mut map, mut is_mapped) = (Object::new(), false);
    for edge in edges.iter_mut().filter(|edge| edge["to"] == before && is_plain(edge)) {
        let Some(source) = sources.iter().find(|source| edge["from"] == **source) else { continue };
        edge["to"] = join.as_str().into();
        match edge["map"].take() {
            Json::Object(paths) if !paths.is_empty() => {
                is_mapped = true;
                map.extend(paths.into_iter().map(|(target, path)| {
                    let path = format!("{source}.{}", path.as_str().unwrap_or_default());
                    (target, path.trim_end_matches('.').into())
                }));
            }
            _ if edge["only"] == "control" => {}
            _ => drop(map.insert(source.clone(), source.as_str().into())),
        }
    }
    edges.push(json!({ "from": join, "to": before, "map": is_mapped.then_some(map) }));
    Ok(())
}
