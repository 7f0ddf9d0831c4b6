//! Copies of one stream. Whichever copy is read pulls the source, so no task is needed.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures::StreamExt;
use parking_lot::Mutex;

use crate::{Result, Stream};

pub(crate) fn split<T: Clone + Send + 'static>(source: Stream<T>, count: usize) -> Vec<Stream<T>> {
    (0..count).map(readers(source, count)).collect()
}

pub(crate) fn pair<T: Clone + Send + 'static>(source: Stream<T>) -> [Stream<T>; 2] {
    std::array::from_fn(readers(source, 2))
}

fn readers<T: Clone + Send + 'static>(
    source: Stream<T>,
    count: usize,
) -> impl Fn(usize) -> Stream<T> {
    let waiting = Arc::new(Waiting(Mutex::new(vec![None; count])));
    let shared = Arc::new(Shared {
        waker: Arc::clone(&waiting).into(),
        waiting,
        buffers: Mutex::new(Buffers {
            source: Some(source),
            unread: vec![Some(VecDeque::new()); count],
        }),
    });
    move |index| Stream::new(Reader { shared: Arc::clone(&shared), index })
}

struct Shared<T> {
    buffers: Mutex<Buffers<T>>,
    waiting: Arc<Waiting>,
    /// The source remembers one waker, so it gets one that wakes every waiting copy.
    waker: Waker,
}

struct Buffers<T> {
    source: Option<Stream<T>>,
    /// One queue a copy; `None` once that copy is dropped.
    unread: Vec<Option<VecDeque<Result<T>>>>,
}

struct Waiting(Mutex<Vec<Option<Waker>>>);

impl Wake for Waiting {
    fn wake(self: Arc<Self>) {
        let wakers: Vec<Waker> = self.0.lock().iter_mut().filter_map(Option::take).collect();
        wakers.into_iter().for_each(Waker::wake);
    }
}

struct Reader<T> {
    shared: Arc<Shared<T>>,
    index: usize,
}

impl<T: Clone> futures::Stream for Reader<T> {
    type Item = Result<T>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        let Shared { buffers, waiting, waker } = &*self.shared;
        let mut buffers = buffers.lock();
        if let Some(item) = buffers.unread[self.index].as_mut().and_then(VecDeque::pop_front) {
            return Poll::Ready(Some(item));
        }
        let Some(source) = &mut buffers.source else { return Poll::Ready(None) };
        // Registered before polling, as the source may wake from another thread at any moment.
        waiting.0.lock()[self.index] = Some(cx.waker().clone());
        let item = std::task::ready!(source.poll_next_unpin(&mut Context::from_waker(waker)));
        match &item {
            None => buffers.source = None,
            Some(item) => {
                let others =
                    buffers.unread.iter_mut().enumerate().filter(|(i, _)| *i != self.index);
                others.flat_map(|(_, queue)| queue).for_each(|queue| queue.push_back(item.clone()));
            }
        }
        waiting.0.lock()[self.index] = None;
        drop(buffers);
        waker.wake_by_ref();
        Poll::Ready(item)
    }
}

impl<T> Drop for Reader<T> {
    fn drop(&mut self) {
        self.shared.buffers.lock().unread[self.index] = None;
    }
}
