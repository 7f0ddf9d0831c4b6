use std::sync::Arc;

use serde_json::json;
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

/// Every part of a retrieval pipeline, over words.
#[derive(Clone, Default)]
struct Words(Seen<Document>);

#[async_trait]
impl Loader for Words {
    async fn load(&self, source: String) -> Result<Vec<Document>> {
        Ok(vec![Document::new("", source)])
    }
}

#[async_trait]
impl Transformer for Words {
    async fn transform(&self, documents: Vec<Document>) -> Result<Vec<Document>> {
        Ok(documents
            .iter()
            .flat_map(|it| it.content.split(' '))
            .map(|word| Document::new(word, word))
            .collect())
    }
}

#[async_trait]
impl Indexer for Words {
    async fn index(&self, documents: Vec<Document>) -> Result<Vec<String>> {
        self.0.lock().extend(documents.clone());
        Ok(documents.into_iter().map(|document| document.id).collect())
    }
}

#[async_trait]
impl Embedder for Words {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        Ok(texts.iter().map(|text| vec![text.len() as f32]).collect())
    }
}

#[async_trait]
impl Retriever for Words {
    async fn retrieve(&self, query: String, options: RetrieveOptions) -> Result<Vec<Document>> {
        Ok(self
            .0
            .lock()
            .iter()
            .filter(|it| it.content.contains(&query))
            .take(options.top_k.unwrap_or(9))
            .cloned()
            .collect())
    }
}

#[tokio::test]
async fn components_chain_by_type_and_name_themselves_in_callbacks() {
    let (words, starts) = (Words::default(), Arc::new(Starts::default()));
    let ingest = Chain::new("ingest")
        .then(loader(words.clone()))
        .then(transformer(words.clone()))
        .then(indexer(words.clone()))
        .then(embedder(words.clone()));
    let vectors =
        ingest.compile().unwrap().call().handler(starts.clone()).invoke("fund refund".into()).await;
    assert_eq!(vectors.unwrap().completed().unwrap(), [[4.0], [6.0]]);
    assert_eq!(
        starts.0.lock()[1..],
        ["Loader node_0", "Transformer node_1", "Indexer node_2", "Embedder node_3"]
    );

    let search = alone(retriever(words));
    assert_eq!(search.shape().nodes[0].implementation, "Words");
    assert_eq!(search.invoke("fund".into()).await.unwrap().len(), 2);
    let first = search
        .call()
        .option(RetrieveOptions { top_k: Some(1), min_score: None })
        .invoke("fund".into())
        .await;
    assert_eq!(first.unwrap().completed().unwrap().len(), 1);
}

#[tokio::test]
async fn binding_tools_gives_a_new_model_and_leaves_the_first_as_it_was() {
    let plain = replies([calling(&[("pay", r#"{"cents":3}"#)])]);
    let tools = Tools::new([pay(&Seen::default())]);
    let greet =
        template(|variables: &Json| Ok(vec![Message::user(format!("Pay {}", variables["who"]))]));
    let chain = Chain::new("by hand")
        .then(greet)
        .then(model(plain.clone().with_tools(tools.infos())))
        .then(tools);
    assert_eq!(
        contents(&chain.compile().unwrap().invoke(json!({ "who": 1 })).await.unwrap()),
        ["paid 3"]
    );
    plain.generate(ChatRequest::default()).await.unwrap();
    assert_eq!(
        plain.requests.lock().iter().map(|request| request.tools.len()).collect::<Vec<_>>(),
        [1, 0]
    );
}

#[tokio::test]
async fn an_agentic_model_streams_blocks_that_add_up_to_its_reply() {
    struct Echo;
    #[async_trait]
    impl ChatModel<AgenticMessage> for Echo {
        fn info(&self) -> ModelInfo {
            ModelInfo { provider: "test".into(), model: "echo".into() }
        }
        async fn stream(
            &self,
            request: ChatRequest<AgenticMessage>,
        ) -> Result<Stream<AgenticMessage>> {
            let chunk = |letter: char| AgenticMessage {
                blocks: vec![Block { index: Some(0), ..Content::Text(letter.into()).into() }],
                ..AgenticMessage::default()
            };
            Ok(Stream::iter(request.messages[0].text().chars().map(chunk).collect::<Vec<_>>()))
        }
    }
    fn as_node(agentic: impl AgenticModel) -> NodeDef<Vec<AgenticMessage>, AgenticMessage> {
        model(agentic)
    }
    let (flow, input) =
        (alone(as_node(Echo)), vec![AgenticMessage::new(Role::User, [Content::Text("hi".into())])]);
    let whole = flow.invoke(input.clone()).await.unwrap();
    assert_eq!((whole.text(), whole.blocks.len()), ("hi".into(), 1));
    assert_eq!(flow.stream(input).concat().await.unwrap(), whole);
}
