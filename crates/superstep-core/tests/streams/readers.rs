use std::sync::Arc;

use futures::FutureExt;
use superstep_core::*;

#[tokio::test]
async fn a_pipe_keeps_order_is_bounded_and_tells_its_writer_when_the_reader_goes() {
    let (mut writer, mut reader) = Stream::pipe(2);
    assert!(writer.send(1).await && writer.send(2).await);
    assert!(writer.send(3).now_or_never().is_none(), "the pipe is full");
    assert_eq!(
        (reader.next().await.unwrap().unwrap(), reader.next().await.unwrap().unwrap()),
        (1, 2)
    );
    drop(reader);
    assert!(!writer.send(4).await);

    let (mut writer, reader) = Stream::pipe(2);
    writer.send(1).await;
    writer.fail(Error::msg("cut")).await;
    assert_eq!(reader.chunks().await.unwrap_err().message(), "cut");
}

#[tokio::test]
async fn a_conversion_maps_or_drops_chunks() {
    let halves = Stream::iter(1..=4).filter_map(|n| Ok((n % 2 == 0).then_some(n / 2)));
    assert_eq!(halves.map(|n| n * 10).chunks().await.unwrap(), [10, 20]);
}

#[tokio::test]
async fn each_copy_sees_every_remaining_item_at_its_own_pace() {
    let mut source = Stream::iter(0..4);
    source.next().await;
    for copy in source.copies(3) {
        assert_eq!(copy.chunks().await.unwrap(), [1, 2, 3]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn copies_read_on_other_threads_miss_nothing_even_if_some_are_dropped() {
    let (mut writer, source) = Stream::pipe(1);
    let read = |(n, mut copy): (usize, Stream<u32>)| {
        tokio::spawn(async move {
            if n % 2 == 0 {
                copy.chunks().await.unwrap().len()
            } else {
                copy.next().await.iter().len()
            }
        })
    };
    let readers: Vec<_> = source.copies(4).into_iter().enumerate().map(read).collect();
    for n in 0..2000 {
        writer.send(n).await;
    }
    drop(writer);
    assert_eq!(futures::future::try_join_all(readers).await.unwrap(), [2000, 1, 2000, 1]);
}

#[test]
fn the_source_is_dropped_with_its_last_copy() {
    let held = Arc::new(());
    let mut copies = Stream::iter([Arc::clone(&held)]).copies(2);
    copies.pop().map(drop).unwrap();
    assert_eq!(Arc::strong_count(&held), 2);
    drop(copies);
    assert_eq!(Arc::strong_count(&held), 1);
}

#[tokio::test]
async fn a_merge_keeps_each_sources_order_and_a_named_one_signals_each_end() {
    let sources = || [Stream::iter([1, 2]), Stream::iter([30, 40, 50])];
    let (small, large): (Vec<_>, Vec<_>) =
        Stream::merge(sources()).chunks().await.unwrap().into_iter().partition(|n| *n < 9);
    assert_eq!((small, large), (vec![1, 2], vec![30, 40, 50]));

    let named = || Stream::merge_named(["a", "b"].map(String::from).into_iter().zip(sources()));
    let mut from_a = named().chunks().await.unwrap();
    from_a.retain(|(Sourced::Chunk(source, _) | Sourced::End(source))| source == "a");
    assert_eq!(
        from_a,
        [Sourced::Chunk("a".into(), 1), Sourced::Chunk("a".into(), 2), Sourced::End("a".into())]
    );
    assert_eq!(named().unnamed().chunks().await.unwrap().len(), 5);
}
