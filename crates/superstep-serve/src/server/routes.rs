//! The routes: each reads its request and calls the service.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::rejection::QueryRejection;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use futures::future::{TryFutureExt, try_join_all};
use serde::Deserialize;
use serde_json::json;
use superstep_core::Result;
use superstep_graph::Store;
use superstep_graph::journal::{RunPage, RunQuery, Standing};

use super::body::{Body, MaxBody};
use super::events::Follower;
use super::guard::{Guard, HEALTH, admit};
use super::openapi;
use super::problem::{Problem, Reply};
use super::service::{Opening, Service};
use crate::requests::{Read, Resumption};
use crate::running::{self, Position, RunView, unorphaned};

const LONGEST_WAIT: u64 = 300;
const CANCEL_PATIENCE: Duration = Duration::from_secs(30);
const USUAL_PAGE: u64 = 100;
const LONGEST_PAGE: u64 = 1000;

type Shared = State<Arc<Service>>;

pub(super) fn router(service: Arc<Service>, guard: Guard, max_body: usize) -> Router {
    let document = Json(openapi::document(service.catalog.graphs()));
    let no_route = |status| {
        move || async move {
            Problem::new(status, "no route has this path and method; see /openapi.json")
        }
    };
    Router::new()
        .route(HEALTH, get(health))
        .route("/openapi.json", get(async move || document))
        .route("/graphs", get(graphs))
        .route("/graphs/{graph}/runs", post(start))
        .route("/runs", get(list))
        .route("/runs/{id}", get(show))
        .route("/runs/{id}/events", get(events))
        .route("/runs/{id}/resume", post(resume))
        .route("/runs/{id}/cancel", post(cancel))
        .route("/interrupts", get(interrupts))
        .route("/journal", post(journal))
        .fallback(no_route(StatusCode::NOT_FOUND))
        .method_not_allowed_fallback(no_route(StatusCode::METHOD_NOT_ALLOWED))
        .layer((DefaultBodyLimit::max(max_body), Extension(MaxBody(max_body))))
        .layer(middleware::from_fn_with_state(Arc::new(guard), admit))
        .with_state(service)
}

type Asked<T> = Result<Query<T>, QueryRejection>;

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patience {
    /// Seconds.
    wait: Option<u64>,
}

impl Patience {
    /// The run once it has stopped, or when the time is up.
    async fn after(self, service: Arc<Service>, run: RunView) -> Reply<Json<RunView>> {
        let Some(seconds) = self.wait.filter(|_| run.status.is_under_way()) else {
            return Ok(Json(run));
        };
        let patience = Duration::from_secs(seconds.min(LONGEST_WAIT));
        Follower::new(Arc::clone(&service), run.run_id.clone()).stopped(patience).await;
        service.view(&run.run_id).await.map(Json)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    graph: Option<String>,
    thread: Option<String>,
    status: Option<Listed>,
    offset: Option<u64>,
    limit: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Listed {
    Running,
    Waiting,
    Failed,
    Completed,
}

impl Filter {
    async fn find(self, store: &dyn Store) -> Result<(Vec<RunView>, u64)> {
        let standings = match self.status {
            None => Vec::new(),
            Some(Listed::Running) => vec![Standing::Running, Standing::Crashed],
            Some(Listed::Waiting) => vec![Standing::Waiting],
            Some(Listed::Failed) => vec![Standing::Failed],
            Some(Listed::Completed) => vec![Standing::Completed],
        };
        let query = RunQuery {
            graph: self.graph,
            thread: self.thread,
            standings,
            offset: self.offset.unwrap_or(0),
            limit: Some(self.limit.unwrap_or(USUAL_PAGE).min(LONGEST_PAGE)),
            ..RunQuery::default()
        };
        let (page, mut runs) = (store.find(&query).await?, Vec::new());
        for run in &page.runs {
            runs.push(RunView::of(store, run).await?);
        }
        Ok((runs, page.total))
    }
}

async fn health(State(service): Shared) -> Reply<impl IntoResponse> {
    service.check_open().map(|()| Json(json!({ "status": "ok" })))
}

async fn graphs(State(service): Shared) -> impl IntoResponse {
    let graphs = service.catalog.graphs().iter().map(|graph| {
        let (input, output) = (graph.input.json(), graph.output.json());
        json!({ "name": graph.name, "description": graph.description, "input": input, "output": output })
    });
    Json(json!({ "graphs": Vec::from_iter(graphs) }))
}

async fn start(
    State(service): Shared,
    Path(graph): Path<String>,
    patience: Asked<Patience>,
    headers: HeaderMap,
    Body(opening): Body<Opening>,
) -> Reply<impl IntoResponse> {
    let (Query(patience), this) = (patience?, Arc::clone(&service));
    let start = async move {
        let key = headers.get("idempotency-key").map(|key| key.as_bytes());
        this.start(&graph, opening, key).await
    };
    let (run, is_new) = service.change(start).await?;
    let status = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, patience.after(service, run).await?))
}

async fn list(State(service): Shared, filter: Asked<Filter>) -> Reply<impl IntoResponse> {
    let (runs, total) = filter?.0.find(service.store()).await?;
    Ok(Json(json!({ "runs": runs, "total": total })))
}

async fn interrupts(State(service): Shared, filter: Asked<Filter>) -> Reply<impl IntoResponse> {
    let waiting = Filter { status: Some(Listed::Waiting), ..filter?.0 };
    let (runs, total) = waiting.find(service.store()).await?;
    let mut interrupts = Vec::new();
    for run in &runs {
        for question in &run.interrupts {
            let mut item = json!(question);
            (item["run_id"], item["graph"]) = (json!(run.run_id), json!(run.graph));
            interrupts.push(item);
        }
    }
    Ok(Json(json!({ "interrupts": interrupts, "waiting_runs": total })))
}

async fn show(
    State(service): Shared,
    Path(id): Path<String>,
    patience: Asked<Patience>,
) -> Reply<Json<RunView>> {
    let run = service.view(&id).await?;
    patience?.0.after(service, run).await
}

async fn events(
    State(service): Shared,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Reply<impl IntoResponse> {
    let run = service.view(&id).await?;
    let position = match headers.get("last-event-id").filter(|id| !id.is_empty()) {
        None => Some(Position::default()),
        Some(id) => id.to_str().ok().and_then(|id| id.parse().ok()),
    };
    let position = position.filter(|it| it.seq <= run.last_seq).ok_or_else(|| {
        Problem::new(StatusCode::BAD_REQUEST, "Last-Event-ID names no event of this run")
    })?;
    let events = Sse::new(Follower::new(service, id).events(position));
    // Without this header, nginx holds events back to send them together.
    Ok(([("x-accel-buffering", "no")], events.keep_alive(KeepAlive::default())))
}

async fn resume(
    State(service): Shared,
    Path(id): Path<String>,
    patience: Asked<Patience>,
    Body(with): Body<Resumption>,
) -> Reply<Json<RunView>> {
    let (Query(patience), this) = (patience?, Arc::clone(&service));
    let run = service.change(async move { this.resume(&id, with).await }).await?;
    patience.after(service, run).await
}

async fn cancel(State(service): Shared, Path(id): Path<String>) -> Reply<impl IntoResponse> {
    let deadline = Instant::now() + CANCEL_PATIENCE;
    loop {
        let (this, run) = (Arc::clone(&service), id.clone());
        service.change(async move { this.cancel(&run).await }).await?;
        let patience = deadline.saturating_duration_since(Instant::now());
        Follower::new(Arc::clone(&service), id.clone()).stopped(patience).await;
        let run = service.view(&id).await?;
        match run.status {
            running::State::Cancelled => return Ok((StatusCode::OK, Json(run))),
            status if status.is_under_way() => return Ok((StatusCode::ACCEPTED, Json(run))),
            // It came to an end or a question of its own before the request reached it.
            _ => {}
        }
    }
}

async fn journal(State(service): Shared, Body(read): Body<Read>) -> Reply<Response> {
    fn reply(result: Result<impl serde::Serialize>) -> Reply<Response> {
        result.map(|it| Json(it).into_response()).map_err(Problem::refusing(StatusCode::NOT_FOUND))
    }
    let store = service.store();
    match read {
        Read::Record { id } => reply(store.record(&id).await),
        Read::Summary { id } => {
            reply(store.summary(&id).and_then(|run| unorphaned(store, run)).await)
        }
        Read::Find(query) => {
            let RunPage { runs, total } = store.find(&query).await?;
            let runs = try_join_all(runs.into_iter().map(|run| unorphaned(store, run))).await;
            reply(runs.map(|runs| RunPage { runs, total }))
        }
        Read::GraphNames => reply(store.graph_names().await),
        Read::Turns { thread } => reply(store.turns(&thread).await),
        Read::Threads { graph, limit } => reply(store.threads(&graph, limit).await),
        Read::Ledger { id } => reply(store.ledger(&id).await),
        Read::StepSeq { id, graph, step } => reply(store.step_seq(&id, &graph, step).await),
        Read::Entries { id, after, up_to } => reply(store.entries(&id, after, up_to).await),
        Read::Snapshot { id, seq } => reply(store.snapshot(&id, seq).await),
    }
}
