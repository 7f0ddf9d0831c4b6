//! The components around a model: templates, and the parts of a retrieval pipeline.

use async_trait::async_trait;

use crate::{Document, Json, Message, Result};

/// Fills variables into a conversation of `M`s. A closure is one.
pub trait ChatTemplate<M = Message>: Send + Sync + 'static {
    /// The messages for these variables.
    fn format(&self, variables: &Json) -> Result<Vec<M>>;
}

impl<M, F: Fn(&Json) -> Result<Vec<M>> + Send + Sync + 'static> ChatTemplate<M> for F {
    fn format(&self, variables: &Json) -> Result<Vec<M>> {
        self(variables)
    }
}

/// Finds the documents that match a query.
#[async_trait]
pub trait Retriever: Send + Sync + 'static {
    /// The matches, best first.
    async fn retrieve(&self, query: String, options: RetrieveOptions) -> Result<Vec<Document>>;
}

/// Narrows a retrieval. One left unset is the retriever's to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RetrieveOptions {
    /// The most documents to return.
    pub top_k: Option<usize>,
    /// The lowest score to return.
    pub min_score: Option<f64>,
}

/// Stores documents so that they can be retrieved.
#[async_trait]
pub trait Indexer: Send + Sync + 'static {
    /// Stores them, replacing any with the same id, and gives their ids in order.
    async fn index(&self, documents: Vec<Document>) -> Result<Vec<String>>;
}

/// Turns texts into vectors.
#[async_trait]
pub trait Embedder: Send + Sync + 'static {
    /// One vector for each text, in order.
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>>;
}

#[async_trait]
impl<T: Embedder + ?Sized> Embedder for std::sync::Arc<T> {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        T::embed(self, texts).await
    }
}

/// Reads documents from somewhere.
#[async_trait]
pub trait Loader: Send + Sync + 'static {
    /// The documents at a path or URI.
    async fn load(&self, source: String) -> Result<Vec<Document>>;
}

/// Splits, filters or reorders documents.
#[async_trait]
pub trait Transformer: Send + Sync + 'static {
    /// The documents that these become.
    async fn transform(&self, documents: Vec<Document>) -> Result<Vec<Document>>;
}
