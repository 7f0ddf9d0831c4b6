//! Vectors: making them, storing them, and finding the nearest with sqlite-vec.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use rusqlite::TransactionBehavior::{Deferred, Immediate};
use rusqlite::{Connection, OptionalExtension, ffi};
use superstep_core::{Embedder, Result};

use super::collection::{Tables, searched_text};
use super::{Collection, failure};

/// An embedder is known by its vector for this text. Its name would not do: a local server
/// answers to any name with whichever model it has loaded.
pub(super) const PROBE: &str = "Which embedder is this?";
/// The squared distance, over the squared length, that rounding and batching may put between two
/// vectors of one model for one text.
const SAME_EMBEDDER: f32 = 0.01;
const TEXTS_PER_REQUEST: usize = 64;
/// Each page is saved before the next is embedded, so a failure loses little.
const PASSAGES_PER_PAGE: u32 = 512;

type Vector = Vec<f32>;

struct Unembedded {
    row: i64,
    digest: Vec<u8>,
    text: String,
}

impl Collection {
    /// Embeds every passage that has no vector. After a change of embedder, that is all of them.
    pub(super) async fn embed_missing(&self, embedder: &dyn Embedder) -> Result<()> {
        let probe = embed(embedder, vec![PROBE.into()]).await?.remove(0);
        let adopted = probe.clone();
        self.transact(Immediate, move |tables| tables.adopt_embedder(&adopted)).await?;
        let mut after = i64::MIN;
        loop {
            let mut page = self.transact(Deferred, move |tables| tables.unembedded(after)).await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.row;
            let mut vectors = Vec::with_capacity(page.len());
            for batch in page.chunks_mut(TEXTS_PER_REQUEST) {
                let texts = batch.iter_mut().map(|passage| std::mem::take(&mut passage.text));
                vectors.extend(embed(embedder, texts.collect()).await?);
            }
            let probe = probe.clone();
            self.transact(Immediate, move |tables| tables.save(&page, &vectors, &probe)).await?;
        }
    }
}

/// One usable vector for each text.
pub(super) async fn embed(embedder: &dyn Embedder, texts: Vec<String>) -> Result<Vec<Vector>> {
    let (wanted, vectors) = (texts.len(), embedder.embed(texts).await?);
    if vectors.len() != wanted {
        let given = vectors.len();
        return Err(failure(format!("the embedder gave {given} vectors for {wanted} texts")));
    }
    if vectors.iter().any(|it| it.is_empty() || !it.iter().all(|number| number.is_finite())) {
        return Err(failure("the embedder gave a vector that is empty or not all numbers"));
    }
    Ok(vectors)
}

impl Tables<'_> {
    /// The rows of the passages nearest to `query`, nearest first.
    pub(super) fn nearest(&self, query: &[f32], probe: &[f32], limit: i64) -> Result<Vec<i64>> {
        self.check_embedder(probe)?;
        add_sqlite_vec(self.connection)?;
        // A vector of zeros has no direction, and its distance is null.
        let mut nearest = self.prepare(
            "SELECT n FROM (
                SELECT rowid AS row, vec_distance_cosine(vector, ?1) AS distance FROM @_vectors
                ORDER BY distance NULLS LAST LIMIT ?2) AS near
             CROSS JOIN @_vectors ON @_vectors.rowid = near.row CROSS JOIN @_passages USING (digest)
             WHERE distance NOT NULL ORDER BY distance, id LIMIT ?2",
        )?;
        let rows = nearest.query_map((to_bytes(query), limit), |row| row.get(0))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn stored_probe(&self) -> Result<Option<Vector>> {
        let mut select = self.prepare("SELECT probe FROM @_embedder")?;
        let bytes: Option<Vec<u8>> = select.query_row([], |row| row.get(0)).optional()?;
        Ok(bytes.map(|it| it.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect()))
    }

    fn check_embedder(&self, probe: &[f32]) -> Result<()> {
        let why = match self.stored_probe()? {
            Some(stored) if is_same_embedder(&stored, probe) => return Ok(()),
            Some(stored) => format!(
                "its vectors, {} wide, are from another embedder than this one, {} wide",
                stored.len(),
                probe.len()
            ),
            None => "it was indexed without an embedder".into(),
        };
        Err(failure(format!("{why}: index it again with this embedder")).permanent())
    }

    fn adopt_embedder(&self, probe: &[f32]) -> Result<()> {
        if !self.stored_probe()?.is_some_and(|stored| is_same_embedder(&stored, probe)) {
            self.prepare("DELETE FROM @_vectors")?.execute([])?;
            let mut replace =
                self.prepare("REPLACE INTO @_embedder (rowid, probe) VALUES (1, ?)")?;
            replace.execute([to_bytes(probe)])?;
        }
        Ok(())
    }

    fn unembedded(&self, after: i64) -> Result<Vec<Unembedded>> {
        let mut select = self.prepare(
            "SELECT n, digest, content,
                iif(json_type(metadata, '$.heading') = 'text', metadata ->> 'heading', NULL)
             FROM @_passages AS passage
             WHERE n > ? AND NOT EXISTS (SELECT 1 FROM @_vectors WHERE digest = passage.digest)
             ORDER BY n LIMIT ?",
        )?;
        let page = select.query_map((after, PASSAGES_PER_PAGE), |row| {
            let text = searched_text(row.get_ref(3)?.as_str_or_null()?, row.get_ref(2)?.as_str()?);
            Ok(Unembedded { row: row.get(0)?, digest: row.get(1)?, text })
        })?;
        Ok(page.collect::<Result<_, _>>()?)
    }

    /// Another run may have changed the embedder or the passages meanwhile.
    fn save(&self, page: &[Unembedded], vectors: &[Vector], probe: &[f32]) -> Result<()> {
        self.check_embedder(probe)?;
        if vectors.iter().any(|vector| vector.len() != probe.len()) {
            return Err(failure("the embedder gave vectors of different widths"));
        }
        let mut insert = self.prepare(
            "INSERT OR IGNORE INTO @_vectors
             SELECT digest, ?2 FROM @_passages WHERE digest = ?1 LIMIT 1",
        )?;
        for (passage, vector) in page.iter().zip(vectors) {
            insert.execute((&passage.digest, to_bytes(vector)))?;
        }
        Ok(())
    }
}

fn is_same_embedder(stored: &[f32], probe: &[f32]) -> bool {
    let distance: f32 = stored.iter().zip(probe).map(|(a, b)| (a - b).powi(2)).sum();
    let length: f32 = stored.iter().map(|a| a * a).sum();
    stored.len() == probe.len() && distance <= SAME_EMBEDDER * length
}

fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

/// Gives this one connection sqlite-vec's functions. This is the project's only `unsafe`: the crate
/// exports nothing but its C entry point.
#[expect(unsafe_code)]
fn add_sqlite_vec(connection: &Connection) -> Result<()> {
    type EntryPoint =
        unsafe extern "C" fn(*mut ffi::sqlite3, *mut *mut c_char, *const c_void) -> c_int;
    let mut message = null_mut();
    // SAFETY: the crate declares the function with no parameters; `EntryPoint` is its signature in
    // sqlite-vec.h. It is built with SQLITE_CORE, so it ignores the third argument. The handle is
    // open while `connection` is borrowed, and `message` is null or SQLite's to free.
    let code = unsafe {
        let entry = std::mem::transmute::<*const (), EntryPoint>(sqlite_vec::sqlite3_vec_init as _);
        let code = entry(connection.handle(), &raw mut message, null());
        ffi::sqlite3_free(message.cast());
        code
    };
    (code == ffi::SQLITE_OK).then_some(()).ok_or_else(|| ffi::Error::new(code).into())
}
