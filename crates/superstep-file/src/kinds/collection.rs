//! The fields that `index` and `retrieve` share.

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Use, UseKind};

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Collection {
    /// The database that holds the index, from the workspace's connections.
    #[schemars(extend("x-editor" = "database"))]
    pub(super) connection: String,
    /// Which of its indexes; `documents` if left out.
    pub(super) collection: Option<String>,
    /// An embedding model, from the workspace's connections, to search by meaning as well as by words.
    #[schemars(extend("x-editor" = "model"))]
    pub(super) embedder: Option<String>,
}

impl Collection {
    pub(super) fn summary(&self) -> String {
        let name = self.collection.as_ref();
        name.map_or(self.connection.clone(), |name| format!("{name} in {}", self.connection))
    }

    pub(super) fn uses(&self) -> Vec<Use> {
        let embedder = self.embedder.iter().map(|name| Use::new(UseKind::Model, name));
        embedder.chain([Use::new(UseKind::Database, &self.connection)]).collect()
    }

    /// The calls that follow `Index::` or `Retrieve::`.
    pub(super) fn export(&self) -> TokenStream {
        let (connection, name, embedder) =
            (&self.connection, self.collection.iter(), self.embedder.iter());
        quote!(new(#connection) #(.collection(#name))* #(.embedder(#embedder))*)
    }
}
