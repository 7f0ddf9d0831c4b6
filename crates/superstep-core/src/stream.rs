use std::future::ready;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::channel::mpsc;
use futures::stream::{self, BoxStream};
use futures::{SinkExt, StreamExt, TryStreamExt};

use crate::{Data, Error, Result, concat, tee};

/// Chunks or errors in order, for one reader. Dropping it tells the source to stop.
///
/// ```
/// # use superstep_core::Stream;
/// # futures::executor::block_on(async {
/// let words = Stream::iter(["super", "step"].map(String::from));
/// assert_eq!(words.map(|word| word.to_uppercase()).concat().await.unwrap(), "SUPERSTEP");
/// # });
/// ```
#[must_use = "a stream does nothing until it is read"]
pub struct Stream<T>(BoxStream<'static, Result<T>>);

/// An item of [`Stream::merge_named`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Sourced<T> {
    /// A chunk from the named source.
    Chunk(String, T),
    /// The named source has no more chunks.
    End(String),
}

impl<T: Send + 'static> Stream<T> {
    /// Wraps any stream of results.
    pub fn new(items: impl futures::Stream<Item = Result<T>> + Send + 'static) -> Self {
        Self(items.boxed())
    }

    /// A stream of one chunk.
    pub fn once(chunk: T) -> Self {
        Self::iter([chunk])
    }

    /// A stream of these chunks.
    pub fn iter(chunks: impl IntoIterator<Item = T, IntoIter: Send + 'static>) -> Self {
        Self::new(stream::iter(chunks.into_iter().map(Ok)))
    }

    /// The stream that a future opens. The future starts when the first chunk is asked for.
    pub fn later(open: impl Future<Output = Result<Self>> + Send + 'static) -> Self {
        Self::new(stream::once(open).try_flatten())
    }

    /// A stream and its writer, who waits once `capacity` chunks are unread.
    pub fn pipe(capacity: usize) -> (Sender<T>, Self) {
        let (sender, receiver) = mpsc::channel(capacity);
        (Sender(sender), Self::new(receiver))
    }

    /// Interleaves streams. Order holds within each source, and it ends when all have.
    pub fn merge(sources: impl IntoIterator<Item = Self>) -> Self {
        Self::new(stream::select_all(sources))
    }

    /// As [`merge`](Self::merge), naming each chunk's source and signalling each source's end.
    pub fn merge_named(sources: impl IntoIterator<Item = (String, Self)>) -> Stream<Sourced<T>> {
        Stream::merge(sources.into_iter().map(|(name, source)| {
            let end = Stream::once(Sourced::End(name.clone()));
            Stream::new(source.map(move |chunk| Sourced::Chunk(name.clone(), chunk)).chain(end))
        }))
    }

    /// The next chunk or error, or `None` at the end.
    pub async fn next(&mut self) -> Option<Result<T>> {
        self.0.next().await
    }

    /// Converts each chunk.
    pub fn map<U: Send + 'static>(self, convert: impl FnMut(T) -> U + Send + 'static) -> Stream<U> {
        Stream::new(self.0.map_ok(convert))
    }

    /// Converts each chunk, drops it (`Ok(None)`), or replaces it with an error.
    pub fn filter_map<U: Send + 'static>(
        self,
        mut convert: impl FnMut(T) -> Result<Option<U>> + Send + 'static,
    ) -> Stream<U> {
        let items = self.0.filter_map(move |item| ready(item.and_then(&mut convert).transpose()));
        Stream::new(items)
    }

    /// Reads every chunk, stopping at the first error.
    pub async fn chunks(self) -> Result<Vec<T>> {
        self.0.try_collect().await
    }

    /// Copies that each see every remaining item at their own pace.
    /// The source is dropped when all of them are.
    pub fn copies(self, count: usize) -> Vec<Self>
    where
        T: Clone,
    {
        if count == 1 { vec![self] } else { tee::split(self, count) }
    }

    /// Takes a copy, leaving this stream with all its items.
    pub fn fork(&mut self) -> Self
    where
        T: Clone,
    {
        let source = std::mem::replace(self, Self::new(stream::empty()));
        let [kept, copy] = tee::pair(source);
        *self = kept;
        copy
    }
}

impl<T: Data> Stream<T> {
    /// Reads every chunk and joins them into one value, by the rules of [`concat()`].
    pub async fn concat(self) -> Result<T> {
        concat(self.chunks().await?)
    }
}

impl<T: Send + 'static> Stream<Sourced<T>> {
    /// The chunks alone, without their sources' names and ends.
    pub fn unnamed(self) -> Stream<T> {
        self.filter_map(|item| match item {
            Sourced::Chunk(_, chunk) => Ok(Some(chunk)),
            Sourced::End(_) => Ok(None),
        })
    }
}

impl<T> futures::Stream for Stream<T> {
    type Item = Result<T>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        self.0.as_mut().poll_next(cx)
    }
}

/// The writing end of [`Stream::pipe`]. Dropping it ends the stream.
pub struct Sender<T>(mpsc::Sender<Result<T>>);

impl<T> Sender<T> {
    /// Sends a chunk. Returns `false` once the reader has gone, so the writer can stop.
    pub async fn send(&mut self, chunk: T) -> bool {
        self.0.send(Ok(chunk)).await.is_ok()
    }

    /// Ends the stream with an error.
    pub async fn fail(mut self, error: Error) {
        // With no reader left there is nobody to tell.
        let _ = self.0.send(Err(error)).await;
    }
}
