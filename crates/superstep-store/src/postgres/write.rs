//! The statements that write.

use deadpool_postgres::{GenericClient, Transaction};
use serde_json::to_string;
use superstep_core::{Error, Payload, Result};
use superstep_graph::journal::{Archive, EffectRecord, Entry, Event, RunRecord, RunSummary};

use super::claim::Hold;
use super::connect::Database;
use super::{Params, known, parse, query, read, storable};
use crate::read::signed;
use crate::rows::name_of;

/// The fence: entries go in only if the run's row still has the claim's epoch.
const APPEND: &str = "
    WITH owned AS (
        UPDATE superstep.runs
        SET status = coalesce($3, status), standing = coalesce($4, standing), outcome = coalesce($5, outcome),
            last_seq = coalesce($6, last_seq), updated_at = coalesce($7, updated_at)
        WHERE n = $1 AND epoch = $2 RETURNING n
    ), added AS (
        INSERT INTO superstep.entries
        SELECT n, added.* FROM owned, unnest($8::bigint[], $9::text[], $10::text[], $11::bigint[]) AS added
    )
    SELECT n FROM owned";

const CREATE: &str = "
    INSERT INTO superstep.runs
        (id, graph, source, ledger, thread, turn_number, turn, record, summary, beginning, started_at, updated_at, owner)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11, $12)
    ON CONFLICT DO NOTHING RETURNING n, epoch, ledger";

const BUILT_ON: &str = "
    SELECT id, thread FROM superstep.runs WHERE id = ANY ($1) AND EXISTS (
        SELECT FROM superstep.runs AS later
        WHERE later.thread = runs.thread AND later.turn_number > runs.turn_number AND later.id <> ALL ($1)
    ) LIMIT 1";

const DELETE: &str = "
    WITH gone AS (DELETE FROM superstep.runs WHERE id = ANY ($1) RETURNING n, ledger),
         entries AS (DELETE FROM superstep.entries WHERE run IN (SELECT n FROM gone)),
         snapshots AS (DELETE FROM superstep.snapshots WHERE run IN (SELECT n FROM gone))
    DELETE FROM superstep.effects WHERE ledger IN (SELECT ledger FROM gone)
        AND NOT EXISTS (SELECT FROM superstep.runs WHERE ledger = effects.ledger AND id <> ALL ($1))";

/// What is committed together.
#[derive(Default)]
pub(super) struct Batch {
    pub entries: Vec<Entry>,
    pub snapshots: Vec<(u64, Payload)>,
}

impl Batch {
    pub(super) async fn commit(&self, database: &Database, hold: &Hold) -> Result<()> {
        if self.entries.is_empty() && self.snapshots.is_empty() {
            return Ok(());
        }
        let mut client = database.client().await?;
        let does_more = |it: &Entry| matches!(it.event, Event::Effect(_) | Event::Redefined { .. });
        if self.snapshots.is_empty() && !self.entries.iter().any(does_more) {
            return self.insert(&client, hold).await;
        }
        let transaction = client.transaction().await?;
        self.insert(&transaction, hold).await?;
        for entry in &self.entries {
            enact(&transaction, hold, &entry.event).await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn insert(&self, client: &impl GenericClient, hold: &Hold) -> Result<()> {
        let latest = || self.entries.iter().rev().map(|entry| &entry.event);
        let status = name_of(latest().find_map(Event::status))?;
        let standing = name_of(latest().find_map(Event::standing))?;
        let outcome = latest().find_map(Event::search_text).map(|text| storable(&text));
        let (seq, at) = self.entries.last().map(|it| (signed(it.seq), signed(it.at))).unzip();
        let (mut seqs, mut texts, mut graphs, mut steps) = (vec![], vec![], vec![], vec![]);
        for entry in &self.entries {
            let (graph, step) = match &entry.event {
                Event::Settled { address, step, .. } => {
                    Some((to_string(address)?, i64::from(*step)))
                }
                _ => None,
            }
            .unzip();
            seqs.push(signed(entry.seq));
            texts.push(to_string(entry)?);
            graphs.push(graph);
            steps.push(step);
        }
        let params: &Params<'_> = &[
            &hold.n,
            &hold.epoch,
            &status,
            &standing,
            &outcome,
            &seq,
            &at,
            &seqs,
            &texts,
            &graphs,
            &steps,
        ];
        if query(client, APPEND, params).await?.is_empty() {
            return Err(Error::msg(format!("another process has taken over run `{}`", hold.id)));
        }
        for (seq, checkpoint) in &self.snapshots {
            let sql = "INSERT INTO superstep.snapshots VALUES ($1, $2, $3)";
            query(client, sql, &[&hold.n, &signed(*seq), &checkpoint.as_str()]).await?;
        }
        Ok(())
    }
}

/// What a new event does to the ledger or to its run's record.
async fn enact(transaction: &Transaction<'_>, hold: &Hold, event: &Event) -> Result<()> {
    match event {
        Event::Effect(line) if !add_line(transaction, &hold.ledger, line).await? => {
            let sql =
                "SELECT line FROM superstep.effects WHERE ledger = $1 AND key = $2 FOR UPDATE";
            for earlier in query(transaction, sql, &[&hold.ledger, &line.key]).await? {
                if line.replaces(&parse(earlier.try_get(0)?)?)? {
                    let sql =
                        "UPDATE superstep.effects SET line = $3 WHERE ledger = $1 AND key = $2";
                    query(transaction, sql, &[&hold.ledger, &line.key, &to_string(line)?]).await?;
                }
            }
        }
        Event::Redefined { shape, definition } => {
            let sql = "SELECT record FROM superstep.runs WHERE n = $1";
            for row in query(transaction, sql, &[&hold.n]).await? {
                let (shape, definition) = (shape.clone(), definition.clone());
                let record = RunRecord { shape, definition, ..parse(row.try_get(0)?)? };
                let sql = "UPDATE superstep.runs SET record = $2 WHERE n = $1";
                query(transaction, sql, &[&hold.n, &to_string(&record)?]).await?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// False if the ledger has a line with its key already.
async fn add_line(
    transaction: &Transaction<'_>,
    ledger: &str,
    line: &EffectRecord,
) -> Result<bool> {
    let sql = "INSERT INTO superstep.effects (ledger, key, line) VALUES ($1, $2, $3)
               ON CONFLICT DO NOTHING RETURNING n";
    Ok(!query(transaction, sql, &[&ledger, &line.key, &to_string(line)?]).await?.is_empty())
}

/// Adds a run with its past, claimed.
pub(super) async fn restore(database: &Database, archive: Archive) -> Result<Hold> {
    let snapshots = archive.snapshots()?;
    let Archive { record, entries, ledger } = archive;
    let (owner, mut client) = (database.owner().await?, database.client().await?);
    let transaction = client.transaction().await?;
    let turn = record.turn.as_ref();
    let params: &Params<'_> = &[
        &record.id,
        &storable(&record.graph),
        &record.source,
        &record.ledger,
        &turn.map(|turn| &turn.thread),
        &turn.map(|turn| i64::from(turn.number)),
        &turn.map(to_string).transpose()?,
        &to_string(&record)?,
        &to_string(&RunSummary::new(&record))?,
        &storable(&record.search_text()),
        &signed(record.started_at),
        &owner,
    ];
    let Some(row) = query(&transaction, CREATE, params).await?.pop() else {
        let sql = "SELECT n FROM superstep.runs WHERE id = $1";
        let is_free = query(&transaction, sql, &[&record.id]).await?.is_empty();
        let turn = turn.filter(|_| is_free);
        return Err(turn.map_or_else(|| RunSummary::taken(&record.id), |turn| turn.taken()));
    };
    let hold = Hold::of(record.id.clone(), &row)?;
    if !entries.is_empty() {
        Batch { entries, snapshots }.insert(&transaction, &hold).await?;
    }
    for line in &ledger {
        add_line(&transaction, &hold.ledger, line).await?;
    }
    transaction.commit().await?;
    Ok(hold)
}

pub(super) async fn delete(database: &Database, ids: &[String]) -> Result<()> {
    let mut client = database.client().await?;
    let transaction = client.transaction().await?;
    let sql = format!("SELECT {} FROM superstep.runs WHERE id = $1 FOR UPDATE", read::SUMMARY);
    for id in ids {
        let row = query(&transaction, &sql, &[&known(id)?]).await?.pop();
        let row = row.ok_or_else(|| RunSummary::unknown(id))?;
        if row.try_get("is_claimed")? {
            return Err(RunSummary::busy(id));
        }
        read::summary(&row)?.check_deletable()?;
    }
    if let Some(row) = query(&transaction, BUILT_ON, &[&ids]).await?.pop() {
        return Err(RunSummary::built_on(row.try_get(0)?, row.try_get(1)?));
    }
    query(&transaction, DELETE, &[&ids]).await?;
    Ok(transaction.commit().await?)
}
