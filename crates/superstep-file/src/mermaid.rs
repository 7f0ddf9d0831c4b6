//! A graph as a Mermaid flowchart.

use std::collections::HashMap;

use crate::model::{END, START};
use crate::{Only, Outline};

impl Outline {
    /// The text of a Mermaid flowchart. Names and conditions are only ever labels in it.
    pub fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart TD".to_owned()];
        // Mermaid reserves `end`, and a name may be any text.
        let mut ids = HashMap::from([(START, "entry".to_owned()), (END, "exit".to_owned())]);
        lines.push(format!("  entry([{}])", label(START)));
        for (index, node) in self.nodes.iter().enumerate() {
            let (open, close) = match &*node.kind {
                _ if node.graphs.iter().any(|graph| graph.tool.is_none()) => ("[[", "]]"),
                "ask" => ("[/", "/]"),
                _ => ("[", "]"),
            };
            let (id, name, kind) =
                (format!("n{}", index + 1), escape(&node.name), escape(&node.kind));
            lines.push(format!("  {id}{open}\"{name}<br>({kind})\"{close}"));
            ids.insert(&node.name, id);
        }
        lines.push(format!("  exit([{}])", label(END)));

        let mut wire = |from: &str, arrow: &str, text: &str, to: &str| {
            let text =
                if text.trim().is_empty() { String::new() } else { format!("|{}|", label(text)) };
            if let Some((from, to)) = ids.get(from).zip(ids.get(to)) {
                lines.push(format!("  {from} {arrow}{text} {to}"));
            }
        };
        for edge in &self.edges {
            let text = match edge.only {
                Some(Only::Data) => "data only",
                Some(Only::Control) => "control only",
                None => "",
            };
            wire(&edge.from, "-->", text, &edge.to);
        }
        for branch in &self.branches {
            branch.cases.iter().for_each(|case| wire(&branch.from, "-.->", &case.when, &case.to));
            branch.otherwise.iter().for_each(|to| wire(&branch.from, "-.->", "else", to));
        }
        self.error_edges.iter().for_each(|edge| wire(&edge.from, "--x", "on error", &edge.to));
        lines.join("\n") + "\n"
    }
}

fn label(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

/// Writes as an entity whatever Mermaid, Markdown or HTML could take for syntax.
fn escape(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let escaped = line.chars().map(|c| match c {
        _ if c.is_alphanumeric() || " _-.,'=!?+/()".contains(c) => c.to_string(),
        _ if c.is_control() => char::REPLACEMENT_CHARACTER.to_string(),
        _ => format!("#{};", u32::from(c)),
    });
    escaped.collect()
}
