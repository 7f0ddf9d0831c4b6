//! A server that loses PostgreSQL or Temporal for a while.

use serde_json::json;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::cluster::Cluster;
use crate::mocks::{Mocks, words};
use crate::process::{Process, serve};

/// A way to one of the test's own services, which the test can cut.
struct Relay {
    address: String,
    is_cut: watch::Sender<bool>,
}

impl Relay {
    async fn to(service: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, service) = (listener.local_addr().unwrap().to_string(), service.to_owned());
        let (is_cut, cut) = watch::channel(false);
        tokio::spawn(async move {
            loop {
                let (mut near, mut cut) = (listener.accept().await.unwrap().0, cut.clone());
                let mut far = TcpStream::connect(&service).await.unwrap();
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        _ = cut.wait_for(|is_cut| *is_cut) => {}
                        _ = copy_bidirectional(&mut near, &mut far) => {}
                    }
                });
            }
        });
        Self { address, is_cut }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_was_accepted_while_temporal_was_away_is_run_once_it_is_back() {
    let mocks = Mocks::start().await;
    mocks.open();
    let cluster = Cluster::new(mocks.workspace("once"));
    let relay = Relay::to(&std::env::var("TEMPORAL_ADDRESS").unwrap()).await;
    let mut command = cluster.server_command(&[]);
    command.env("TEMPORAL_ADDRESS", &relay.address);
    let (server, _worker) = (Process::start(command), cluster.worker(&[]));
    let caller = server.caller();

    relay.is_cut.send_replace(true);
    let id = caller.start("talk", json!("hi")).await;
    assert_eq!(caller.get(&format!("/runs/{id}")).await["status"], "queued");
    relay.is_cut.send_replace(false);
    assert_eq!(caller.stopped(&id).await["output"], words("hi").concat());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_lost_its_database_goes_on_once_that_is_back() {
    let mocks = Mocks::start().await;
    let cluster = Cluster::new(mocks.workspace("once"));
    let postgres = cluster.database.split(['@', '/']).nth(3).unwrap();
    let relay = Relay::to(postgres).await;
    let mut command = serve(&cluster.sandbox, &["--postgres"]);
    command.env("SUPERSTEP_POSTGRES", cluster.database.replace(postgres, &relay.address));
    let server = Process::start(command);
    let caller = server.caller();
    let id = caller.start("talk", json!("hi")).await;
    let mut events = caller.follow(&id, None).await;
    events.until("chunk").await;

    relay.is_cut.send_replace(true);
    assert_eq!(caller.post("/graphs/talk/runs", json!({ "input": "lost" })).await.0, 503);
    mocks.open();
    assert_eq!(events.until("error").await.pop().unwrap().name, "error");
    relay.is_cut.send_replace(false);
    assert_eq!(caller.stopped(&id).await["output"], words("hi").concat());
}
