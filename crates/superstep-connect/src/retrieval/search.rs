//! Finding passages by their words, and fusing that with finding them by their meaning.

use indexmap::IndexMap;
use rusqlite::TransactionBehavior;
use superstep_core::{Document, Result, RetrieveOptions, Retriever, async_trait};

use super::collection::Tables;
use super::vectors::{PROBE, embed};
use super::words::any_word_of;
use super::{Collection, failure};

pub(super) const DEFAULT_TOP_K: usize = 4;
/// How many more than `top_k` each ranking offers, so that what is fair in both can win.
const SPARE_CANDIDATES: i64 = 50;
/// Reciprocal rank fusion's usual constant: the larger, the less a first place outweighs a tenth.
const RANK_OFFSET: f64 = 60.0;

/// A passage's row and its score.
type Hit = (i64, f64);

#[async_trait]
impl Retriever for Collection {
    async fn retrieve(&self, query: String, options: RetrieveOptions) -> Result<Vec<Document>> {
        let vectors = match self.embedder.as_ref().filter(|_| !query.trim().is_empty()) {
            Some(embedder) => embed(&**embedder, vec![query.clone(), PROBE.into()]).await?,
            None => Vec::new(),
        };
        let top_k = options.top_k.unwrap_or(DEFAULT_TOP_K);
        let limit = i64::try_from(top_k).unwrap_or(i64::MAX).saturating_add(SPARE_CANDIDATES);
        let search = move |tables: &Tables| {
            if !tables.exist()? {
                return Err(failure("nothing has been indexed in it: run an `index` node first"));
            }
            let mut hits = tables.matching(&query, limit)?;
            if let [vector, probe] = vectors.as_slice() {
                let by_words = hits.iter().map(|(row, _)| *row).collect();
                hits = fuse([by_words, tables.nearest(vector, probe, limit)?]);
            }
            hits.truncate(top_k);
            hits.retain(|(_, score)| options.min_score.is_none_or(|least| *score >= least));
            tables.documents(hits)
        };
        self.transact(TransactionBehavior::Deferred, search).await
    }
}

/// Best first. A passage that comes first in both rankings scores 1.
fn fuse(rankings: [Vec<i64>; 2]) -> Vec<Hit> {
    let mut scores: IndexMap<i64, f64> = IndexMap::new();
    for (row, rank) in rankings.into_iter().flat_map(|ranking| ranking.into_iter().zip(0..)) {
        *scores.entry(row).or_default() += RANK_OFFSET / (RANK_OFFSET + f64::from(rank)) / 2.0;
    }
    scores.sorted_by(|_, a, _, b| b.total_cmp(a)).collect()
}

impl Tables<'_> {
    /// Best first, by BM25.
    fn matching(&self, question: &str, limit: i64) -> Result<Vec<Hit>> {
        let Some(query) = any_word_of(question) else { return Ok(Vec::new()) };
        let mut select = self.prepare(
            "SELECT rowid, -bm25(@_words) AS score FROM @_words WHERE @_words MATCH ?
             ORDER BY score DESC, rowid LIMIT ?",
        )?;
        Ok(select.query_map((query, limit), |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    fn documents(&self, hits: Vec<Hit>) -> Result<Vec<Document>> {
        let mut select =
            self.prepare("SELECT id, content, metadata FROM @_passages WHERE n = ?")?;
        let document = |(row, score): Hit| {
            let (id, content, metadata): (_, _, String) =
                select.query_row([row], |row| row.try_into())?;
            let metadata = serde_json::from_str(&metadata)?;
            Ok(Document { id, content, score: Some(score), metadata })
        };
        hits.into_iter().map(document).collect()
    }
}
