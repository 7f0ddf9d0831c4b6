//! The window on the runs of a server that has a workspace of its own.

use std::sync::Arc;

use serde_json::{Value, json};
use superstep_serve::{Options, Server};
use superstep_studio::{
    ForkOptions, InterruptKind, Keeping, Pace, RunFilter, RunStatus, Served, Version,
};
use tempfile::TempDir;

use crate::window::Window;

const TOKEN: &str = "test-token";

struct Production {
    url: String,
    folder: TempDir,
}

impl Production {
    /// Serves a copy of the examples.
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let examples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../graphs"));
        for file in examples.unwrap().flatten().filter(|entry| entry.path().is_file()) {
            std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
        let only = ["refund-risk.graph.json".into(), "reply.graph.json".into()];
        let served = Served::open(folder.path(), &only, Keeping::Workspace).unwrap();
        let options = Options { token: Some(TOKEN.into()), ..Options::default() };
        let server = Server::bind(Arc::new(served), options).unwrap();
        let url = server.url();
        tokio::spawn(server.run(std::future::pending()));
        Self { url, folder }
    }

    /// Runs a graph until it ends or asks, and gives the run's id.
    async fn run(&self, graph: &str, body: Value) -> String {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client.post(format!("{}/graphs/{graph}/runs?wait=300", self.url));
        let run: Value =
            request.bearer_auth(TOKEN).json(&body).send().await.unwrap().json().await.unwrap();
        run["run_id"].as_str().unwrap_or_else(|| panic!("{run}")).to_owned()
    }

    async fn high_risk(&self) -> String {
        let input = json!({ "order_id": "A-1003", "reason": "It never arrived." });
        self.run("refund-risk", json!({ "input": input })).await
    }

    fn refunds(&self) -> u32 {
        let shop =
            rusqlite::Connection::open(self.folder.path().join(".superstep/shop.db")).unwrap();
        let count = "SELECT count(*) FROM refunds WHERE order_id = 'A-1003'";
        shop.query_row(count, [], |row| row.get(0)).unwrap()
    }
}

#[tokio::test]
async fn a_servers_question_is_in_the_inbox_and_the_server_acts_on_the_answer() {
    let (production, window) = (Production::start(), Window::first_launch());
    let (id, studio) = (production.high_risk().await, &window.studio);
    let refused = studio.connect_server(&production.url, "another", false).await.unwrap_err();
    assert!(refused.message.contains("token"), "{refused}");
    studio.connect_server(&production.url, TOKEN, false).await.unwrap();
    let list = studio.list_runs(&RunFilter::default()).await.unwrap();
    assert_eq!((list.database, list.waiting), (Some(production.url.clone()), 1));
    assert_eq!(studio.inbox().await.unwrap()[0].run.id, id);

    let asked = window.stopped(&id).await;
    assert!(studio.resume_run(&id, &[], None, Pace::StepOver, Version::Pinned).await.is_err());
    assert!(studio.delete_runs(std::slice::from_ref(&id)).await.is_err());
    assert_eq!(window.reply(&asked, json!(true)).await.output()["stage"], "adopted");
    assert_eq!(production.refunds(), 1);

    studio.open_database(None).await.unwrap();
    assert!(window.runs().await.is_empty());
}

#[tokio::test]
async fn a_fork_of_a_servers_run_is_made_here_and_asks_before_it_pays_from_here() {
    let (production, window) = (Production::start(), Window::first_launch());
    let (id, studio) = (production.high_risk().await, &window.studio);
    studio.connect_server(&production.url, TOKEN, false).await.unwrap();
    let reusing = ForkOptions { reuse: true, ..ForkOptions::default() };
    assert_eq!(studio.preview_fork(&id, 0, reusing.clone()).await.unwrap().model_calls, 2);

    let fork = studio.fork_run(&id, 0, reusing, vec![], Pace::Run).await.unwrap();
    let confirming = window.reply(&window.stopped(&fork).await, json!(true)).await;
    assert_eq!(confirming.head.interrupts[0].kind, InterruptKind::Effect);
    let sent = window.reply(&confirming, json!({ "action": "send" })).await;
    assert_eq!((sent.output()["stage"].clone(), production.refunds()), (json!("adopted"), 0));
    assert_eq!(studio.run_family(&fork).await.unwrap().len(), 2);
    assert!(studio.inbox().await.unwrap().is_empty(), "the copy asks nothing");

    studio.connect_server(&production.url, TOKEN, false).await.unwrap();
    assert_eq!(window.runs().await[0].status, RunStatus::Waiting);
}

#[tokio::test]
async fn a_later_turn_of_a_servers_thread_forks_with_its_conversation() {
    let (production, window) = (Production::start(), Window::first_launch());
    production.run("reply", json!({ "input": "one", "thread": "t" })).await;
    let id = production.run("reply", json!({ "input": "two", "thread": "t" })).await;
    window.studio.connect_server(&production.url, TOKEN, false).await.unwrap();
    let reusing = ForkOptions { reuse: true, ..ForkOptions::default() };
    let fork = window.studio.fork_run(&id, 0, reusing, vec![], Pace::Run).await.unwrap();
    let fork = window.stopped(&fork).await;
    assert_eq!((fork.head.summary.status, fork.head.usage.input_tokens), (RunStatus::Completed, 0));
}
