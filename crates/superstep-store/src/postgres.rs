//! The PostgreSQL run store, for processes on many machines.

mod claim;
mod connect;
mod read;
mod write;

use std::sync::Arc;

use deadpool_postgres::GenericClient;
use serde::de::DeserializeOwned;
use superstep_core::{Address, Error, ErrorKind, Payload, Result, async_trait};
use superstep_graph::journal::{
    Archive, Claim, EffectRecord, Entry, RunPage, RunQuery, RunRecord, RunSummary, Store, Turn,
};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use self::claim::{Hold, Releases};
use self::connect::Database;
use self::read::IS_LAST_TURN;
use crate::read::signed;

type Params<'a> = [&'a (dyn ToSql + Sync)];

/// A [`Store`] in the schema `superstep` of a PostgreSQL database. Clones share their connections.
#[derive(Clone)]
pub struct PostgresStore(Arc<Shared>);

struct Shared {
    database: Database,
    releases: Releases,
}

impl PostgresStore {
    /// Connects by a URL or a `key=value` string, and makes the schema if it is not there.
    pub async fn connect(url: &str) -> Result<Self> {
        let database = Database::open(url).await.map_err(explain)?;
        Ok(Self(Arc::new(Shared { database, releases: Releases::default() })))
    }

    /// Claims a run even if a live process has it, as one that is frozen or cut off seems to be.
    /// From then on that process can write nothing, and so can begin no effect.
    pub async fn take_over(&self, id: &str) -> Result<Arc<dyn Claim>> {
        self.take(id, true).await
    }

    async fn take(&self, id: &str, by_force: bool) -> Result<Arc<dyn Claim>> {
        let (this, id) = (self.clone(), id.to_owned());
        self.holding(async move {
            this.0.releases.wait(Some(&id)).await;
            let sql = format!(
                "UPDATE superstep.runs SET epoch = epoch + 1, owner = $2
                 WHERE id = $1 AND ($3 OR NOT superstep.is_alive(owner)) AND {IS_LAST_TURN}
                 RETURNING n, epoch, ledger"
            );
            let owner = this.0.database.owner().await?;
            if let Some(row) = this.query(&sql, &[&known(&id)?, &owner, &by_force]).await?.pop() {
                return Hold::of(id, &row);
            }
            let row = this.run(&id, &format!("thread, {IS_LAST_TURN}")).await?;
            Err(match row.try_get(1)? {
                true => RunSummary::busy(&id),
                false => RunSummary::overtaken(&id, row.try_get(0)?),
            })
        })
        .await
    }

    /// On a task of its own: a caller that left half way would leave the run claimed by nobody.
    async fn holding(
        &self,
        hold: impl Future<Output = Result<Hold>> + Send + 'static,
    ) -> Result<Arc<dyn Claim>> {
        let this = self.clone();
        let claim = tokio::spawn(async move { hold.await.map(|hold| hold.into_claim(this)) });
        claim.await?.map_err(explain)
    }

    async fn query(&self, sql: &str, params: &Params<'_>) -> Result<Vec<Row>> {
        let rows = async { query(&self.0.database.client().await?, sql, params).await };
        rows.await.map_err(explain)
    }

    /// Some columns of a run's row.
    async fn run(&self, id: &str, columns: &str) -> Result<Row> {
        let sql = format!("SELECT {columns} FROM superstep.runs WHERE id = $1");
        self.query(&sql, &[&known(id)?]).await?.pop().ok_or_else(|| RunSummary::unknown(id))
    }

    /// The JSON in the one column of a query about a run, whose id is `$1` and whose row is `runs`.
    async fn of_run<T: DeserializeOwned>(
        &self,
        id: &str,
        select: &str,
        params: &Params<'_>,
    ) -> Result<Vec<T>> {
        let row = {
            let sql = format!("SELECT ARRAY({select}) FROM superstep.runs WHERE id = $1");
            let id = known(id)?;
            self.query(&sql, &[&[&id as &(dyn ToSql + Sync)], params].concat()).await?.pop()
        };
        let row = row.ok_or_else(|| RunSummary::unknown(id))?;
        row.try_get::<_, Vec<&str>>(0)?.into_iter().map(parse).collect()
    }
}

#[async_trait]
impl Store for PostgresStore {
    async fn restore(&self, archive: Archive) -> Result<Arc<dyn Claim>> {
        let this = self.clone();
        self.holding(async move { write::restore(&this.0.database, archive).await }).await
    }

    async fn claim(&self, id: &str) -> Result<Arc<dyn Claim>> {
        self.take(id, false).await
    }

    async fn record(&self, id: &str) -> Result<RunRecord> {
        parse(self.run(id, "record").await?.try_get(0)?)
    }

    async fn summary(&self, id: &str) -> Result<RunSummary> {
        self.0.releases.wait(Some(id)).await;
        read::summary(&self.run(id, read::SUMMARY).await?)
    }

    async fn find(&self, query: &RunQuery) -> Result<RunPage> {
        self.0.releases.wait(None).await;
        self.page(query).await
    }

    async fn graph_names(&self) -> Result<Vec<String>> {
        let sql = r#"SELECT DISTINCT graph COLLATE "C" FROM superstep.runs ORDER BY 1"#;
        self.query(sql, &[]).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    async fn turns(&self, thread: &str) -> Result<Vec<(RunSummary, Turn)>> {
        self.with_turns("thread = $1 ORDER BY turn_number", &[&storable(thread)]).await
    }

    async fn threads(&self, graph: &str, limit: u64) -> Result<Vec<(RunSummary, Turn)>> {
        let clause = format!(
            "thread IS NOT NULL AND graph = $1 AND {IS_LAST_TURN} ORDER BY n DESC LIMIT $2"
        );
        self.with_turns(&clause, &[&storable(graph), &signed(limit)]).await
    }

    async fn ledger(&self, id: &str) -> Result<Vec<EffectRecord>> {
        let select = "SELECT line FROM superstep.effects WHERE ledger = runs.ledger ORDER BY n";
        self.of_run(id, select, &[]).await
    }

    async fn request_cancel(&self, id: &str) -> Result<()> {
        let sql = "UPDATE superstep.runs SET cancel_requested = true WHERE id = $1 RETURNING n";
        let row = self.query(sql, &[&known(id)?]).await?.pop();
        row.map(drop).ok_or_else(|| RunSummary::unknown(id))
    }

    async fn is_cancel_requested(&self, id: &str) -> Result<bool> {
        Ok(self.run(id, "cancel_requested").await?.try_get(0)?)
    }

    async fn delete(&self, ids: &[String]) -> Result<()> {
        self.0.releases.wait(None).await;
        write::delete(&self.0.database, ids).await.map_err(explain)
    }

    async fn step_seq(&self, id: &str, graph: &Address, step: u32) -> Result<Option<u64>> {
        let select = "SELECT max(seq) FILTER (WHERE step <= $3)::text FROM superstep.entries
                      WHERE run = runs.n AND graph = $2 HAVING max(step) >= $3 AND min(step) <= $3";
        let (graph, step) = (serde_json::to_string(graph)?, i64::from(step));
        Ok(self.of_run(id, select, &[&graph, &step]).await?.pop())
    }

    async fn entries(&self, id: &str, after: u64, up_to: u64) -> Result<Vec<Entry>> {
        let select = "SELECT entry FROM superstep.entries
                      WHERE run = runs.n AND seq > $2 AND seq <= $3 ORDER BY seq";
        self.of_run(id, select, &[&signed(after), &signed(up_to)]).await
    }

    async fn snapshot(&self, id: &str, seq: u64) -> Result<Option<Payload>> {
        let select = "SELECT checkpoint FROM superstep.snapshots
                      WHERE run = runs.n AND seq <= $2 ORDER BY seq DESC LIMIT 1";
        Ok(self.of_run(id, select, &[&signed(seq)]).await?.pop())
    }
}

async fn query(client: &impl GenericClient, sql: &str, params: &Params<'_>) -> Result<Vec<Row>> {
    Ok(client.query(&client.prepare_cached(sql).await?, params).await?)
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| explain(error.into()))
}

/// PostgreSQL's text cannot hold NUL, so no run's id does.
fn known(id: &str) -> Result<&str> {
    if id.contains('\0') { Err(RunSummary::unknown(id)) } else { Ok(id) }
}

/// Text that is only searched or compared.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

fn explain(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Refused | ErrorKind::Store => error,
        _ => error.with_kind(ErrorKind::Store).context("PostgreSQL"),
    }
}
