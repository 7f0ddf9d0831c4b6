//! Pins: outputs that stand in for nodes in the window's runs. They are in no graph file.

use std::collections::BTreeMap;

use serde::Serialize;
use specta::Type;
use superstep_core::Json;
use superstep_file::{Bundle, JsonText};

use super::{Editor, GraphView};
use crate::window::Reply;
use crate::window::draft::{Pin, Pins};
use crate::{Failure, GraphSource};

/// A pinned node.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct PinView {
    /// The graph that it is in.
    pub file: String,
    /// Its name.
    pub node: String,
    /// What it gives in place of running.
    pub output: JsonText,
    /// Why that may be out of date.
    pub stale: Option<String>,
}

pub(super) fn follow_rename(pins: &mut Pins, old: &str, new: &str) {
    if let Some(pin) = pins.remove(old) {
        pins.insert(new.to_owned(), pin);
    }
}

impl Editor {
    pub(in crate::window) fn pin(
        &mut self,
        file: &str,
        node: &str,
        output: Option<Json>,
    ) -> Reply<GraphView> {
        let pin = output.map(|output| checked(&self.bundle(file), node, output)).transpose()?;
        self.change(file, |draft| {
            let mut pins = draft.pins.clone();
            match pin {
                Some(pin) => pins.insert(node.to_owned(), pin),
                None => pins.remove(node),
            };
            draft.edit(draft.document()?.clone(), pins, None);
            Ok(())
        })
    }

    /// A graph as the editor has it, with its pins and those of the graphs that it uses.
    pub(in crate::window) fn pinned_source(&self, file: &str) -> Reply<GraphSource> {
        let mut source = self.source(file)?;
        let pins = self.drafts.keys().map(|file| (file.clone(), self.pinned_outputs(file)));
        source.bundle = source.bundle.with_pins(pins.collect());
        Ok(source)
    }

    pub(in crate::window) fn pinned_outputs(&self, file: &str) -> BTreeMap<String, Json> {
        let pins = self.drafts.get(file).into_iter().flat_map(|draft| &draft.pins);
        pins.map(|(node, pin)| (node.clone(), pin.output.clone())).collect()
    }

    pub(super) fn pin_views(&self, bundle: &Bundle) -> Vec<PinView> {
        let drafts = bundle
            .graphs()
            .iter()
            .filter_map(|(file, graph)| Some((file, graph, self.drafts.get(file)?)));
        let views = drafts.flat_map(|(file, graph, draft)| {
            draft.pins.iter().filter(|(node, _)| graph.nodes.contains_key(*node)).map(
                |(node, pin)| PinView {
                    file: file.clone(),
                    node: node.clone(),
                    output: (&pin.output).into(),
                    stale: bundle.staleness(file, node, &pin.output, &pin.fingerprint),
                },
            )
        });
        views.collect()
    }
}

fn checked(bundle: &Bundle, name: &str, output: Json) -> Reply<Pin> {
    let node = bundle.graphs().get(bundle.root()).and_then(|graph| graph.nodes.get(name));
    let found = node.zip(bundle.fingerprint(bundle.root(), name));
    let (node, fingerprint) =
        found.ok_or_else(|| Failure::new(format!("there is no node `{name}`")))?;
    if node.joins() {
        return Err(Failure::new("a join only collects its sources' outputs; pin those"));
    }
    let misfit = |why| Failure::new(format!("the output does not fit `{name}`: {why}"));
    Ok(Pin { output: node.sends().accept(output).map_err(misfit)?, fingerprint })
}
