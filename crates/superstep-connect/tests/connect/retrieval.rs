use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use futures::future::try_join_all;
use serde_json::json;
use superstep_connect::{Collection, Connections, Database, Index, Load, Retrieve, Split};
use superstep_core::{
    Document, Embedder, Error, Indexer, Json, Result, RetrieveOptions, Retriever, Transformer,
    async_trait,
};
use superstep_graph::Chain;
use tempfile::TempDir;

use crate::{Run, assert_fails_with};

const PASSAGES: [(&str, &str); 5] = [
    ("returns", "Items can be returned within 30 days of delivery."),
    ("shipping", "What we ship is sent by courier, and it is free."),
    ("cafe", "The Café's gift-cards are NOT refundable."),
    ("chinese", "商品可以在收货后三十天内申请退款。"),
    ("cat", "猫喜欢iPhone和鱼。"),
];

fn collection(folder: &TempDir) -> Collection {
    Collection::new(Database::open(folder.path().join("data/index.db")), "documents").unwrap()
}

fn documents(passages: &[(&str, &str)]) -> Vec<Document> {
    passages.iter().map(|(id, text)| Document::new(*id, *text)).collect()
}

async fn ids(collection: &Collection, query: &str) -> Result<Vec<String>> {
    let found = collection.retrieve(query.into(), RetrieveOptions::default()).await?;
    Ok(found.into_iter().map(|document| document.id).collect())
}

/// Counts the words of each topic.
struct Topics {
    topics: &'static [&'static str],
    embedded: AtomicUsize,
    fails_after: AtomicUsize,
}

fn topics(topics: &'static [&'static str]) -> Arc<Topics> {
    Arc::new(Topics { topics, embedded: 0.into(), fails_after: usize::MAX.into() })
}

const MEANINGS: [&str; 3] = ["returned money back", "courier parcel", "embedder"];

#[async_trait]
impl Embedder for Topics {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let passages = texts.iter().filter(|text| !text.contains("embedder")).count();
        if self.embedded.load(Relaxed) + passages > self.fails_after.load(Relaxed) {
            return Err(Error::msg("over quota"));
        }
        self.embedded.fetch_add(passages, Relaxed);
        let count =
            |text: &str, topic: &str| topic.split(' ').filter(|it| text.contains(it)).count();
        let vector = |text: &String| self.topics.iter().map(|it| count(text, it) as f32).collect();
        Ok(texts.iter().map(vector).collect())
    }
}

#[tokio::test]
async fn questions_are_taken_as_people_type_them() {
    let folder = tempfile::tempdir().unwrap();
    let index = collection(&folder);
    assert_fails_with(ids(&index, "anything").await, "nothing has been indexed");
    index.index(documents(&PASSAGES)).await.unwrap();
    for (question, best) in [
        ("What is the deadline for returning an item?", "returns"),
        ("cafe’s \"gift-card\" (NOT) OR* text: NEAR(a b) ^ -x '; DROP TABLE --\0", "cafe"),
        ("请问怎么退款？", "chinese"),
        ("猫在哪里", "cat"),
        ("IPHONE", "cat"),
        ("what is it", "shipping"),
    ] {
        assert_eq!(ids(&index, question).await.unwrap()[0], best, "{question}");
    }
    for question in ["", " ?! ", "\"", "😀", "What is the zeppelin?"] {
        assert_eq!(ids(&index, question).await.unwrap(), [""; 0], "{question}");
    }
}

#[tokio::test]
async fn files_are_indexed_once_and_replaced_when_they_change() {
    let folder = tempfile::tempdir().unwrap();
    let file = json!({ "databases": { "kb": { "path": "kb.db" } } }).to_string();
    let connections = Connections::parse(&file, folder.path().join("superstep.json")).unwrap();
    let indexing = |index: Index| {
        let chain = Chain::new("index")
            .then_as("load", Load::new("{{ input }}").node::<String>(&connections).unwrap())
            .then_as("split", Split::new().node().unwrap())
            .then_as("index", index.node(&connections).unwrap());
        chain.compile().unwrap()
    };
    let search = Retrieve::new("kb").query("{{ input.q }}").top_k(9).node::<Json>(&connections);
    let search = Run::of(search.unwrap().erased()).flow;
    let found = async || {
        let found = search.invoke(json!({ "q": "days" })).await.unwrap();
        let mut texts =
            Vec::from_iter(found.as_array().unwrap().iter().map(|it| it["content"].to_string()));
        texts.sort();
        texts.join(" ")
    };
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("a.md", "# A\n30 days\n# B\n5 days");
    write("b.txt", "7 days");
    let index = indexing(Index::new("kb"));
    for _ in 0..2 {
        assert_eq!(index.invoke(".".into()).await.unwrap(), ["a.md#1", "a.md#2", "b.txt#1"]);
        assert_eq!(found().await, r##""# A\n30 days" "# B\n5 days" "7 days""##);
    }
    write("a.md", "14 days");
    index.invoke("a.md".into()).await.unwrap();
    assert_eq!(found().await, r#""14 days" "7 days""#);
    write("b.txt", "");
    write("c.txt", "2 days");
    index.invoke(".".into()).await.unwrap();
    assert_eq!(found().await, r#""14 days" "2 days""#);
    std::fs::remove_file(folder.path().join("a.md")).unwrap();
    indexing(Index::new("kb").prune()).invoke(".".into()).await.unwrap();
    assert_eq!(found().await, r#""2 days""#);
}

#[tokio::test]
async fn a_clash_of_ids_changes_nothing_and_writers_can_overlap() {
    let folder = tempfile::tempdir().unwrap();
    let index = collection(&folder);
    try_join_all((0..4).map(|_| index.index(documents(&[("a", "old"), ("", "old")]))))
        .await
        .unwrap();
    let clash = index.index(documents(&[("a", "new"), ("a", "newer")])).await;
    assert_fails_with(clash, "two different documents have the id `a`");
    assert_eq!(ids(&index, "old new newer").await.unwrap().len(), 2);
}

#[tokio::test]
async fn vectors_find_what_words_miss_and_are_made_once() {
    let (folder, embedder) = (tempfile::tempdir().unwrap(), topics(&MEANINGS));
    let index = collection(&folder).embedder(embedder.clone());
    index.index(documents(&PASSAGES)).await.unwrap();
    let moved = [("returns", PASSAGES[1].1), ("shipping", PASSAGES[0].1), ("new", "More.")];
    index.index(documents(&moved)).await.unwrap();
    index.index(documents(&PASSAGES)).await.unwrap();
    assert_eq!(embedder.embedded.load(Relaxed), 6);

    assert_eq!(ids(&collection(&folder), "money back").await.unwrap(), [""; 0]);
    assert_eq!(ids(&index, "money back").await.unwrap()[0], "returns");
    assert_eq!(ids(&index, "退款").await.unwrap(), ["chinese"]);
    let options = RetrieveOptions { top_k: Some(3), min_score: Some(0.9) };
    let found = index.retrieve("a free parcel".into(), options).await.unwrap();
    assert_eq!(
        found,
        [Document { score: Some(1.0), ..Document::new(PASSAGES[1].0, PASSAGES[1].1) }]
    );
}

#[tokio::test]
async fn another_embedder_is_refused_until_the_index_is_made_again() {
    let folder = tempfile::tempdir().unwrap();
    collection(&folder).index(documents(&PASSAGES)).await.unwrap();
    for (meanings, refusal) in [
        (&MEANINGS[..], "indexed without an embedder"),
        (&["embedder", "courier parcel", "returned money"], "from another embedder"),
        (
            &["courier parcel", "returned money"],
            "3 wide, are from another embedder than this one, 2 wide",
        ),
    ] {
        let index = collection(&folder).embedder(topics(meanings));
        assert_fails_with(ids(&index, "parcel").await, refusal);
        index.index(documents(&PASSAGES[..1])).await.unwrap();
        assert_eq!(ids(&index, "parcel").await.unwrap()[0], "shipping");
    }
}

#[tokio::test]
async fn indexing_that_failed_goes_on_where_it_stopped() {
    let (folder, embedder) = (tempfile::tempdir().unwrap(), topics(&MEANINGS));
    let index = collection(&folder).embedder(embedder.clone());
    let many = Vec::from_iter((0..600).map(|n| Document::new(n.to_string(), format!("text {n}"))));
    embedder.fails_after.store(520, Relaxed);
    assert_fails_with(index.index(many.clone()).await, "over quota");
    embedder.fails_after.store(usize::MAX, Relaxed);
    index.index(many).await.unwrap();
    assert_eq!(embedder.embedded.load(Relaxed), 600);
}

#[test]
fn a_check_names_each_wrong_field() {
    let retrieve = Retrieve::new("kb").collection("a; DROP").embedder("e").query("{{").top_k(0);
    let problems = retrieve.problems(&Connections::default());
    let fields = Vec::from_iter(problems.iter().map(|it| &*it.field));
    assert_eq!(fields, ["connection", "collection", "embedder", "query", "top_k"]);
    assert_eq!(Load::new("docs").problems(&Connections::default())[0].field, "path");
}

/// 384 numbers that depend on the text alone.
struct Noise;

#[async_trait]
impl Embedder for Noise {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let vector = |text: &String| {
            let mut bytes = [0; 384];
            blake3::Hasher::new().update(text.as_bytes()).finalize_xof().fill(&mut bytes);
            bytes.map(|byte| f32::from(byte) - 127.5).to_vec()
        };
        Ok(texts.iter().map(vector).collect())
    }
}

#[tokio::test]
#[ignore = "prints timings; run it with --ignored --nocapture"]
async fn timings() {
    async fn timed<T>(what: &str, work: impl Future<Output = Result<T>>) -> T {
        let (start, done) = (Instant::now(), work.await.unwrap());
        println!("  {what}: {:.1?}", start.elapsed());
        done
    }
    for count in [1_000_usize, 100_000] {
        println!("{count} passages");
        let word =
            |n: usize| format!("w{} ", n.wrapping_mul(2_654_435_761) % 20_011 % (1 + n % 997 * 20));
        let paragraph = |n| {
            format!("common only{n} {}\n\n", String::from_iter((n * 80..n * 80 + 80).map(word)))
        };
        let text = Document::new("all.md", String::from_iter((0..count).map(paragraph)));
        let passages = timed("split", Split::new().size(600).transform(vec![text])).await;
        let folder = tempfile::tempdir().unwrap();
        let (words, fused) = (collection(&folder), collection(&folder).embedder(Arc::new(Noise)));
        let given = passages.clone();
        assert_eq!(timed("index words", words.index(given)).await.len(), count);
        let given = passages.clone();
        timed("index again", words.index(given)).await;
        timed("add vectors", fused.index(passages)).await;
        for (what, index, query) in [
            ("rare words", &words, "only7 w15000"),
            ("a word in every passage", &words, "only7 common"),
            ("words and vectors", &fused, "only7"),
        ] {
            assert!(timed(what, ids(index, query)).await.contains(&"all.md#8".to_owned()));
        }
    }
}
