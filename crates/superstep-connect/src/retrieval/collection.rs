//! A named set of passages in an SQLite database, and keeping it up to date.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, Statement, TransactionBehavior, params};
use superstep_core::{Document, Embedder, ErrorKind, Indexer, Result, async_trait};

use super::words::spaced;
use super::{HEADING, SOURCE, failure, id_of, metadata};
use crate::Database;

/// In this module's SQL, `@` stands for the collection's name.
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS @_passages (
        n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, source TEXT, digest BLOB NOT NULL,
        content TEXT NOT NULL, metadata TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS @_passages_by_source ON @_passages (source);
    CREATE INDEX IF NOT EXISTS @_passages_by_digest ON @_passages (digest);
    CREATE VIRTUAL TABLE IF NOT EXISTS @_words
        USING fts5(text, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE TABLE IF NOT EXISTS @_vectors (digest BLOB NOT NULL UNIQUE, vector BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS @_embedder (probe BLOB NOT NULL);";

/// Passages in an SQLite database, found by their words and, with an embedder, by their meaning.
///
/// As an [`Indexer`], it takes the documents that share a `source` in their metadata to be all of
/// that source, and removes its other passages. Only text that is new gets embedded.
#[derive(Clone)]
#[must_use]
pub struct Collection {
    database: Database,
    name: Arc<str>,
    pub(super) embedder: Option<Arc<dyn Embedder>>,
    prune: bool,
}

impl Collection {
    /// The collection whose tables start with `name`. The first indexing makes them, and the file.
    pub fn new(database: Database, name: &str) -> Result<Self> {
        let database = database.created_if_missing();
        Ok(Self { database, name: valid_name(name)?.into(), embedder: None, prune: false })
    }

    /// Stores and searches vectors as well as words.
    pub fn embedder(self, embedder: Arc<dyn Embedder>) -> Self {
        Self { embedder: Some(embedder), ..self }
    }

    /// Makes each indexing remove every passage that it is not given, such as a deleted file's.
    pub fn prune(self) -> Self {
        Self { prune: true, ..self }
    }

    /// Does `work` as one transaction, off the async threads.
    pub(super) async fn transact<T: Send + 'static>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Tables) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (database, name) = (self.database.clone(), Arc::clone(&self.name));
        let done = tokio::task::spawn_blocking(move || -> Result<T> {
            let mut connection = database.connect()?;
            let transaction = connection.transaction_with_behavior(behavior)?;
            let done = work(&Tables { connection: &transaction, name: &name })?;
            transaction.commit()?;
            Ok(done)
        });
        done.await?.map_err(|error| {
            let kind = match error.kind() {
                ErrorKind::Node => ErrorKind::Retrieval,
                known => known,
            };
            error.with_kind(kind).context(format!("the collection `{}`", self.name))
        })
    }
}

#[async_trait]
impl Indexer for Collection {
    async fn index(&self, mut documents: Vec<Document>) -> Result<Vec<String>> {
        documents.iter_mut().for_each(|document| document.id = id_of(document));
        let ids = documents.iter().map(|document| document.id.clone()).collect();
        let prune = self.prune;
        let store = move |tables: &Tables| tables.store(&documents, prune);
        self.transact(TransactionBehavior::Immediate, store).await?;
        if let Some(embedder) = &self.embedder {
            self.embed_missing(&**embedder).await?;
        }
        Ok(ids)
    }
}

/// The name goes into SQL as it is, so nothing else may pass.
pub(super) fn valid_name(name: &str) -> Result<&str> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let refusal = "a collection's name is a small letter, then small letters, digits and `_`";
    is_valid.then_some(name).ok_or_else(|| failure(refusal))
}

/// What is searched and embedded: a passage from the middle of a section needs its heading.
pub(super) fn searched_text(heading: Option<&str>, content: &str) -> String {
    heading.map_or_else(|| content.to_owned(), |heading| format!("{heading}\n{content}"))
}

/// A collection's tables, inside a transaction.
pub(super) struct Tables<'a> {
    pub(super) connection: &'a Connection,
    name: &'a str,
}

impl Tables<'_> {
    pub(super) fn prepare(&self, sql: &str) -> Result<Statement<'_>> {
        Ok(self.connection.prepare(&sql.replace('@', self.name))?)
    }

    pub(super) fn exist(&self) -> Result<bool> {
        Ok(self.prepare("SELECT 1 FROM sqlite_schema WHERE name = '@_words'")?.exists([])?)
    }

    fn store(&self, documents: &[Document], prune: bool) -> Result<()> {
        self.connection.execute_batch(&TABLES.replace('@', self.name))?;
        let mut given = HashMap::with_capacity(documents.len());
        for document in documents.iter().filter(|it| !it.content.trim().is_empty()) {
            let id = document.id.as_str();
            if given.insert(id, &document.content).is_some_and(|it| *it != document.content) {
                return Err(failure(format!("two different documents have the id `{id}`")));
            }
        }
        let mut outdated = self.covered_by(documents, prune)?;
        let mut same = self
            .prepare("SELECT 1 FROM @_passages WHERE id = ?1 AND content = ?2 AND metadata = ?3")?;
        let mut fresh = Vec::new();
        for document in documents.iter().filter(|it| given.remove(it.id.as_str()).is_some()) {
            let metadata = serde_json::to_string(&document.metadata)?;
            if same.exists((&document.id, &document.content, &metadata))? {
                outdated.remove(&document.id);
            } else {
                fresh.push((document, metadata));
            }
        }
        let digests = self.remove(&outdated)?;
        self.add(&fresh)?;
        // Last, so that text which has only moved keeps its vector.
        let mut orphan = self.prepare(
            "DELETE FROM @_vectors WHERE digest = ?1
             AND NOT EXISTS (SELECT 1 FROM @_passages WHERE digest = ?1)",
        )?;
        Ok(digests.iter().try_for_each(|digest| orphan.execute([digest]).map(drop))?)
    }

    /// The ids that these documents have the last word on.
    fn covered_by(&self, documents: &[Document], prune: bool) -> Result<HashSet<String>> {
        if prune {
            let mut all = self.prepare("SELECT id FROM @_passages")?;
            return Ok(all.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?);
        }
        let mut ids: HashSet<String> = documents.iter().map(|it| it.id.clone()).collect();
        let mut from = self.prepare("SELECT id FROM @_passages WHERE source = ?1")?;
        let sources: HashSet<_> = documents.iter().filter_map(|it| metadata(it, SOURCE)).collect();
        for source in sources {
            for id in from.query_map([source], |row| row.get(0))? {
                ids.insert(id?);
            }
        }
        Ok(ids)
    }

    /// Gives the digests of the passages that were there.
    fn remove(&self, ids: &HashSet<String>) -> Result<Vec<Vec<u8>>> {
        let mut find = self.prepare("SELECT n, digest FROM @_passages WHERE id = ?1")?;
        let mut found: Vec<(i64, Vec<u8>)> = Vec::new();
        for id in ids {
            found.extend(find.query_row([id], |row| row.try_into()).optional()?);
        }
        // FTS5 writes out a segment whenever row numbers go backwards.
        found.sort_unstable();
        for sql in ["DELETE FROM @_passages WHERE n = ?1", "DELETE FROM @_words WHERE rowid = ?1"] {
            let mut delete = self.prepare(sql)?;
            found.iter().try_for_each(|(n, _)| delete.execute([n]).map(drop))?;
        }
        Ok(found.into_iter().map(|(_, digest)| digest).collect())
    }

    fn add(&self, documents: &[(&Document, String)]) -> Result<()> {
        let mut passage = self.prepare(
            "INSERT INTO @_passages (id, source, digest, content, metadata) VALUES (?, ?, ?, ?, ?)",
        )?;
        let mut words = self.prepare("INSERT INTO @_words (rowid, text) VALUES (?, ?)")?;
        for (document, json) in documents {
            let text = searched_text(metadata(document, HEADING), &document.content);
            let (source, digest) = (metadata(document, SOURCE), blake3::hash(text.as_bytes()));
            let row = params![document.id, source, digest.as_bytes(), document.content, json];
            words.execute((passage.insert(row)?, spaced(&text)))?;
        }
        Ok(())
    }
}
