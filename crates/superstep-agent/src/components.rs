//! Components as nodes.

use std::sync::Arc;

use superstep_core::{
    ChatModel, ChatOptions, ChatRequest, ChatTemplate, Component, Data, Document, Embedder, Error,
    Indexer, Json, Loader, Result, RetrieveOptions, Retriever, Stream, Transformer,
};
use superstep_graph::{Ctx, Effect, NodeDef, Work, node, streaming, try_map};

/// A node that sends its input to a model as it is, in either message model. It reads
/// [`ChatOptions`]. For instructions, prompts, structured output or tools that run, use [`Chat`](crate::Chat).
pub fn model<M: Data, T: ChatModel<M>>(model: T) -> NodeDef<Vec<M>, M> {
    let model = Arc::new(model);
    streaming(move |messages, ctx| {
        let model = Arc::clone(&model);
        async move {
            traced_call(&*model, with_call_options(ChatRequest::new(messages), &ctx), &ctx).await
        }
    })
    .implementation("model")
    .accepts::<ChatOptions>()
}

/// A model call as traces, forks and tests know it. The reply is one chunk unless the run streams.
pub(crate) async fn traced_call<M: Data>(
    model: &dyn ChatModel<M>,
    request: ChatRequest<M>,
    ctx: &Ctx,
) -> Result<Stream<M>> {
    let info = model.info();
    let work = Work::new(Component::Model, info.model).implementation(info.provider);
    if ctx.is_streaming() {
        return ctx.span_stream(work, request, |request, _| model.stream(request)).await;
    }
    ctx.span(work, request, |request, _| model.generate(request)).await.map(Stream::once)
}

pub(crate) fn with_call_options<M>(mut request: ChatRequest<M>, ctx: &Ctx) -> ChatRequest<M> {
    ctx.options::<ChatOptions>().for_each(|options| request.options.overlay(options));
    request
}

/// A node that fills a template with the fields of its input.
pub fn template<M: Data>(template: impl ChatTemplate<M>) -> NodeDef<Json, Vec<M>> {
    try_map(move |variables, _| template.format(&variables)).component(Component::Template, "")
}

/// A node that finds the documents for a query. It reads [`RetrieveOptions`].
pub fn retriever(retriever: impl Retriever) -> NodeDef<String, Vec<Document>> {
    let node = component(Component::Retriever, retriever, |retriever, query, ctx| async move {
        let options =
            ctx.options::<RetrieveOptions>().fold(RetrieveOptions::default(), |earlier, later| {
                RetrieveOptions {
                    top_k: later.top_k.or(earlier.top_k),
                    min_score: later.min_score.or(earlier.min_score),
                }
            });
        retriever.retrieve(query, options).await
    });
    node.accepts::<RetrieveOptions>()
}

/// A node that stores documents and gives their ids. That is an idempotent effect, so a fork
/// cannot put an old run's documents over newer ones unasked.
pub fn indexer(indexer: impl Indexer) -> NodeDef<Vec<Document>, Vec<String>> {
    indexer_with(indexer, Effect::Idempotent)
}

/// As [`indexer`], with another effect.
pub fn indexer_with<T: Indexer>(indexer: T, effect: Effect) -> NodeDef<Vec<Document>, Vec<String>> {
    let indexer = Arc::new(indexer);
    let run = move |documents: Vec<Document>, ctx: Ctx| {
        let indexer = Arc::clone(&indexer);
        let store = move |documents, _| {
            let indexer = Arc::clone(&indexer);
            // Unless it must not repeat, the next attempt mends whatever a failure left.
            let settled =
                move |error: Error| if effect == Effect::Once { error } else { error.definite() };
            async move { indexer.index(documents).await.map_err(settled) }
        };
        async move { ctx.effect(effect, documents, store).await }
    };
    node(run).component(Component::Indexer, name_of::<T>())
}

/// A node that turns texts into vectors.
pub fn embedder(embedder: impl Embedder) -> NodeDef<Vec<String>, Vec<Vec<f32>>> {
    component(Component::Embedder, embedder, |embedder, texts, _| async move {
        embedder.embed(texts).await
    })
}

/// A node that reads the documents at a path or URI.
pub fn loader(loader: impl Loader) -> NodeDef<String, Vec<Document>> {
    component(
        Component::Loader,
        loader,
        |loader, source, _| async move { loader.load(source).await },
    )
}

/// A node that splits, filters or reorders documents.
pub fn transformer(transformer: impl Transformer) -> NodeDef<Vec<Document>, Vec<Document>> {
    component(Component::Transformer, transformer, |it, documents, _| async move {
        it.transform(documents).await
    })
}

fn component<T: Send + Sync + 'static, I: Data, O: Data, Fut>(
    kind: Component,
    component: T,
    call: fn(Arc<T>, I, Ctx) -> Fut,
) -> NodeDef<I, O>
where
    Fut: Future<Output = Result<O>> + Send + 'static,
{
    let component = Arc::new(component);
    let run = move |input: I, ctx: Ctx| {
        let (component, inner) = (Arc::clone(&component), ctx.clone());
        let call = move |input| call(component, input, inner);
        // A transformer only computes; the others reach outside, so their results are recorded.
        async move {
            if kind == Component::Transformer {
                call(input).await
            } else {
                ctx.outside(input, call).await
            }
        }
    };
    node(run).component(kind, name_of::<T>())
}

fn name_of<T>() -> &'static str {
    let path = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}
