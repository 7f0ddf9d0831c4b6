use superstep_agent::embedder;
use superstep_connect::Connections;
use superstep_core::Result;
use superstep_graph::NodeDef;

/// A node that turns texts into vectors with the model connection of this name.
pub fn embed(
    connections: &Connections,
    model: &str,
) -> Result<NodeDef<Vec<String>, Vec<Vec<f32>>>> {
    Ok(embedder(connections.embedder(model)?)
        .implementation(connections.model_info(model)?.provider))
}
