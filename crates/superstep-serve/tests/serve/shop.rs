//! A server with a few graphs that the test can hold up.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use futures::StreamExt;
use superstep_core::schema::Schema;
use superstep_core::{Error, Stream};
use superstep_graph::{Chain, Ctx, Effect, Runnable, Store, ask, map, node, streaming};
use superstep_serve::{Options, Runnables, Server};
use superstep_store::SqliteStore;
use tempfile::TempDir;
use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;

use crate::caller::{Caller, TOKEN};

pub(crate) struct Shop {
    pub store: Arc<dyn Store>,
    pub payments: Arc<AtomicU32>,
    /// `count` gives its first chunk, and `slow_pay` begins to pay, then both wait for this.
    gate: watch::Sender<bool>,
    _folder: TempDir,
}

pub(crate) struct Serving {
    pub caller: Caller,
    stop: oneshot::Sender<()>,
    task: JoinHandle<superstep_core::Result<()>>,
}

impl Shop {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Arc::new(SqliteStore::open(folder.path().join("runs.db")).unwrap());
        Self { store, payments: Arc::default(), gate: watch::Sender::new(false), _folder: folder }
    }

    pub(crate) fn open_gate(&self) {
        self.gate.send_replace(true);
    }

    pub(crate) fn paid(&self) -> u32 {
        self.payments.load(Ordering::SeqCst)
    }

    /// Asks, then pays if the answer is yes. It fails on 13.
    pub(crate) fn pay(&self) -> Runnable<u32, u32> {
        let payments = Arc::clone(&self.payments);
        let approve = ask::<u32, bool>(|amount, _| match amount {
            13 => Err(Error::msg("unlucky")),
            _ => Ok(format!("Pay {amount}?").into()),
        });
        let pay = map(move |yes: bool| payments.fetch_add(yes.into(), Ordering::SeqCst) + 1);
        let chain = Chain::new("pay").then_as("approve", approve);
        chain.then_as("pay", pay.effect(Effect::Once)).compile().unwrap()
    }

    pub(crate) fn slow_pay(&self) -> Runnable<u32, u32> {
        let (payments, gate) = (Arc::clone(&self.payments), self.gate.clone());
        let pay = node(move |amount: u32| {
            payments.fetch_add(1, Ordering::SeqCst);
            let mut gate = gate.subscribe();
            async move { Ok(gate.wait_for(|is_open| *is_open).await.map(|_| amount)?) }
        });
        let chain = Chain::new("slow_pay").then_as("pay", pay.effect(Effect::Once));
        chain.then_as("double", map(|amount: u32| amount * 2)).compile().unwrap()
    }

    fn pay_then_ask(&self) -> Runnable<u32, u32> {
        let chain = Chain::new("pay_then_ask").then_as("first", self.slow_pay());
        chain.then_as("second", self.pay()).compile().unwrap()
    }

    /// Streams `0,`, `1,` and so on, as many as its input says.
    fn count(&self) -> Runnable<u32, String> {
        let gate = self.gate.clone();
        let count = streaming(move |to: u32, _: Ctx| {
            let gate = gate.clone();
            let numbers = futures::stream::iter(0..to).then(move |n| {
                let mut gate = gate.subscribe();
                async move {
                    gate.wait_for(|is_open| *is_open || n == 0).await?;
                    Ok(format!("{n},"))
                }
            });
            async { Ok(Stream::new(numbers)) }
        });
        Chain::new("count").then_as("count", count).compile().unwrap()
    }

    pub(crate) fn serve(&self) -> Serving {
        self.serve_with(Options::default())
    }

    pub(crate) fn serve_with(&self, options: Options) -> Serving {
        let number = Schema::of::<u32>;
        let catalog = Runnables::new(Arc::clone(&self.store))
            .with(&self.pay(), number(), number())
            .and_then(|all| all.with(&self.slow_pay(), number(), number()))
            .and_then(|all| all.with(&self.pay_then_ask(), number(), number()))
            .and_then(|all| all.with(&self.count(), number(), Schema::of::<String>()));
        let options = Options { token: Some(TOKEN.into()), ..options };
        let server = Server::bind(Arc::new(catalog.unwrap()), options).unwrap();
        let (caller, (stop, stopped)) = (Caller::new(server.url()), oneshot::channel());
        Serving { caller, stop, task: tokio::spawn(server.run(async { drop(stopped.await) })) }
    }
}

impl Serving {
    /// Asks the server to stop. The future waits until it has.
    pub(crate) fn stop(self) -> impl Future<Output = ()> {
        self.stop.send(()).unwrap();
        async { self.task.await.unwrap().unwrap() }
    }
}
