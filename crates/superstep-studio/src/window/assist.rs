//! The window's questions about a graph as it is in the editor. None of them changes anything.

use superstep_file::{Completions, Diagnostic, MappingFields, PortSide, WireFits};

use super::{Reply, Studio};

impl Studio {
    /// Where a wire that is dragged from a node's port can end.
    pub fn wire_fits(&self, file: &str, node: &str, side: PortSide) -> Reply<WireFits> {
        Ok(self.source(file)?.bundle.wire_fits(node, side))
    }

    /// The fields that an edge can map.
    pub fn mapping_fields(&self, file: &str, from: &str, to: &str) -> Reply<MappingFields> {
        Ok(self.source(file)?.bundle.mapping_fields(from, to))
    }

    /// What may be typed at `cursor`, in UTF-16 units, if the field at `path` holds `text`.
    pub fn complete(
        &self,
        file: &str,
        path: &[String],
        text: &str,
        cursor: u32,
    ) -> Reply<Completions> {
        Ok(self.source(file)?.bundle.complete(path, text, cursor))
    }

    /// The mistakes in `text`, as the field at `path`.
    pub fn diagnose(&self, file: &str, path: &[String], text: &str) -> Reply<Vec<Diagnostic>> {
        let source = self.source(file)?;
        Ok(source.bundle.diagnose(path, text, &source.connections().unwrap_or_default()))
    }

    /// A graph as a Mermaid flowchart.
    pub fn graph_mermaid(&self, file: &str) -> Reply<String> {
        self.source(file)?.mermaid()
    }
}
