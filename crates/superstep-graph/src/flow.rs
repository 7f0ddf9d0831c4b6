//! What moves along an edge: a value or a stream, with its type erased.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::task::Poll;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use superstep_core::{Data, Error, ErrorKind, Json, Result, Stream, Value};
use tokio::time::Instant;

pub(crate) enum Flow {
    Value(Value),
    /// Erased as a whole, so chunks pass between nodes of one type with no work at all.
    Stream(Box<dyn Chunks>),
}

pub(crate) type Tap = Box<dyn FnMut(Result<Value>) + Send>;
pub(crate) type Locate = Box<dyn Fn(Error) -> Error + Send>;

pub(crate) trait Chunks: Any + Send {
    fn fork(&mut self) -> Box<dyn Chunks>;
    fn copies(self: Box<Self>, count: usize) -> Vec<Flow>;
    fn gather(self: Box<Self>) -> BoxFuture<'static, Result<Value>>;
    fn values(self: Box<Self>) -> Stream<Value>;
    /// Shows each item to `tap` on its way through.
    fn tap(self: Box<Self>, tap: Tap) -> Box<dyn Chunks>;
    /// Turns a panic or a missed deadline into an error, and says where errors came from.
    fn guard(self: Box<Self>, deadline: Option<Instant>, locate: Locate) -> Box<dyn Chunks>;
    /// Holds back the end of the stream until `last` is done, and passes on its error.
    fn ending_with(self: Box<Self>, last: BoxFuture<'static, Result<()>>) -> Box<dyn Chunks>;
}

impl Flow {
    pub(crate) fn value<T: Data>(value: T) -> Self {
        Self::Value(Value::new(value))
    }

    pub(crate) fn stream<T: Data>(stream: Stream<T>) -> Self {
        Self::Stream(Box::new(stream))
    }

    pub(crate) fn is_stream(&self) -> bool {
        matches!(self, Self::Stream(_))
    }

    pub(crate) fn fork(&mut self) -> Self {
        match self {
            Self::Value(value) => Self::Value(value.clone()),
            Self::Stream(chunks) => Self::Stream(chunks.fork()),
        }
    }

    pub(crate) async fn gather(self) -> Result<Value> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Stream(chunks) => chunks.gather().await,
        }
    }

    /// The value of a flow that the scheduler has already gathered.
    pub(crate) fn gathered(self) -> Result<Value> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Stream(_) => {
                Err(Error::new(ErrorKind::Type, "a stream came in place of a value"))
            }
        }
    }

    pub(crate) fn into_values(self) -> Stream<Value> {
        match self {
            Self::Value(value) => Stream::once(value),
            Self::Stream(chunks) => chunks.values(),
        }
    }

    pub(crate) fn into_stream<T: Data>(self) -> Stream<T> {
        match self {
            Self::Stream(chunks) if (&*chunks as &dyn Any).is::<Stream<T>>() => {
                let chunks: Box<dyn Any> = chunks;
                chunks.downcast().map_or_else(|_| Stream::iter([]), |stream| *stream)
            }
            other => other.into_values().filter_map(|chunk| chunk.take().map(Some)),
        }
    }

    /// As JSON chunks. Empty text becomes one `""`, since JSON cannot say what it is empty of.
    pub(crate) fn into_json_stream(self) -> Stream<Json> {
        let is_text =
            matches!(&self, Self::Stream(chunks) if (&**chunks as &dyn Any).is::<Stream<String>>());
        let chunks = self.into_stream();
        if is_text { if_empty(chunks, Ok("".into())) } else { chunks }
    }
}

/// The same stream, except that it gives `fallback` rather than nothing at all.
pub(crate) fn if_empty(chunks: Stream<Json>, fallback: Result<Json>) -> Stream<Json> {
    Stream::later(async {
        Ok(match chunks.into_future().await {
            (Some(first), rest) => Stream::new(stream::iter([first]).chain(rest)),
            (None, _) => Stream::once(fallback?),
        })
    })
}

impl<T: Data> Chunks for Stream<T> {
    fn fork(&mut self) -> Box<dyn Chunks> {
        Box::new(Self::fork(self))
    }

    fn copies(self: Box<Self>, count: usize) -> Vec<Flow> {
        Self::copies(*self, count).into_iter().map(Flow::stream).collect()
    }

    fn gather(self: Box<Self>) -> BoxFuture<'static, Result<Value>> {
        async { Self::concat(*self).await.map(Value::new) }.boxed()
    }

    fn values(self: Box<Self>) -> Stream<Value> {
        Self::map(*self, Value::new)
    }

    fn tap(self: Box<Self>, mut tap: Tap) -> Box<dyn Chunks> {
        Box::new(Self::new(self.inspect(move |item| tap(item.clone().map(Value::new)))))
    }

    fn guard(self: Box<Self>, deadline: Option<Instant>, locate: Locate) -> Box<dyn Chunks> {
        let mut source = Some(*self);
        let mut timer = deadline.map(|deadline| Box::pin(tokio::time::sleep_until(deadline)));
        Box::new(Self::new(stream::poll_fn(move |cx| {
            let Some(chunks) = &mut source else { return Poll::Ready(None) };
            let fatal =
                match std::panic::catch_unwind(AssertUnwindSafe(|| chunks.poll_next_unpin(cx))) {
                    Ok(Poll::Ready(Some(item))) => return Poll::Ready(Some(item.map_err(&locate))),
                    Ok(Poll::Ready(None)) => None,
                    Ok(Poll::Pending) => match timer.as_mut().map(|timer| timer.poll_unpin(cx)) {
                        Some(Poll::Ready(())) => Some(timed_out()),
                        _ => return Poll::Pending,
                    },
                    Err(panic) => Some(panicked(&*panic)),
                };
            source = None;
            Poll::Ready(fatal.map(|error| Err(locate(error))))
        })))
    }

    fn ending_with(self: Box<Self>, last: BoxFuture<'static, Result<()>>) -> Box<dyn Chunks> {
        let failure =
            stream::once(last).filter_map(|result| std::future::ready(result.err().map(Err)));
        // An error in the chunks would come again from `last`, so the stream ends at the first.
        let until_error = self.chain(failure).scan(false, |failed, item| {
            std::future::ready((!std::mem::replace(failed, item.is_err())).then_some(item))
        });
        Box::new(Self::new(until_error))
    }
}

pub(crate) fn timed_out() -> Error {
    Error::new(ErrorKind::Timeout, "it ran past its time limit")
}

pub(crate) fn panicked(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Error::new(ErrorKind::Panic, format!("it panicked: {text}"))
}

/// Runs user code, turning a panic into an error.
pub(crate) fn catching<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| Err(panicked(&*panic)))
}

/// As [`catching`], for a future.
pub(crate) fn catching_async<T>(
    future: impl Future<Output = Result<T>>,
) -> impl Future<Output = Result<T>> {
    let caught = AssertUnwindSafe(future).catch_unwind();
    caught.map(|result| result.unwrap_or_else(|panic| Err(panicked(&*panic))))
}
