//! Summaries, and lists of them.

use superstep_core::{Json, Result};
use superstep_graph::journal::{RunPage, RunQuery, RunSummary, Standing, Turn};
use tokio_postgres::Row;

use super::{Params, PostgresStore, explain, parse, storable};
use crate::read::signed;
use crate::rows::name_of;

pub(super) const SUMMARY: &str =
    "summary, status, standing, updated_at, last_seq, superstep.is_alive(owner) AS is_claimed";

pub(super) const IS_LAST_TURN: &str = "NOT EXISTS (
    SELECT FROM superstep.runs AS later
    WHERE later.thread = runs.thread AND later.turn_number > runs.turn_number)";

/// `$7` is the standings as they are stored, which an index finds, and `$8` as they were asked for.
const MATCHING: &str = "FROM superstep.runs
    WHERE ($1::text IS NULL OR graph = $1) AND ($2::text IS NULL OR source = $2)
      AND ($3::text IS NULL OR thread = $3) AND ($4::text IS NULL OR ledger = $4)
      AND started_at >= $5 AND started_at < $6
      AND ($7::text[] = '{}' OR standing = ANY ($7))
      AND ($8::text[] = '{}' OR standing <> 'running'
           OR CASE WHEN superstep.is_alive(owner) THEN 'running' ELSE 'crashed' END = ANY ($8))
      AND NOT EXISTS (SELECT FROM unnest($9::text[]) AS word
                      WHERE strpos(beginning, word) = 0 AND strpos(outcome, word) = 0)";

pub(super) fn summary(row: &Row) -> Result<RunSummary> {
    let word = |column| row.try_get(column).map(Json::String);
    let summary = RunSummary {
        status: serde_json::from_value(word("status")?)?,
        standing: serde_json::from_value(word("standing")?)?,
        updated_at: row.try_get::<_, i64>("updated_at")?.try_into()?,
        last_seq: row.try_get::<_, i64>("last_seq")?.try_into()?,
        ..parse(row.try_get("summary")?)?
    };
    Ok(if row.try_get("is_claimed")? { summary } else { summary.orphaned() })
}

impl PostgresStore {
    pub(super) async fn page(&self, query: &RunQuery) -> Result<RunPage> {
        let stored = |it: Standing| if it == Standing::Crashed { Standing::Running } else { it };
        let names = |change: fn(Standing) -> Standing| {
            query.standings.iter().map(|it| name_of(Some(change(*it)))).collect::<Result<Vec<_>>>()
        };
        let (stored, asked) = (names(stored)?, names(|it| it)?);
        let [graph, source, thread, ledger] =
            [&query.graph, &query.source, &query.thread, &query.ledger]
                .map(|text| text.as_deref().map(storable));
        let [after, before, offset, limit] = [
            query.started_after.unwrap_or(0),
            query.started_before.unwrap_or(u64::MAX),
            query.offset,
            query.limit.unwrap_or(u64::MAX),
        ]
        .map(signed);
        let words = Vec::from_iter(query.words().iter().map(|word| storable(word)));
        let params: &Params<'_> = &[
            &graph, &source, &thread, &ledger, &after, &before, &stored, &asked, &words, &offset,
            &limit,
        ];
        let page = async {
            // Not kept prepared, so that each is planned for the filters that it really has.
            let client = self.0.database.client().await?;
            let count =
                client.query_one(&format!("SELECT count(*) {MATCHING}"), &params[..9]).await?;
            let sql = format!("SELECT {SUMMARY} {MATCHING} ORDER BY n DESC OFFSET $10 LIMIT $11");
            let rows = if limit > 0 { client.query(&sql, params).await? } else { Vec::new() };
            let runs = rows.iter().map(summary).collect::<Result<_>>()?;
            Ok(RunPage { runs, total: count.try_get::<_, i64>(0)?.try_into()? })
        };
        page.await.map_err(explain)
    }

    pub(super) async fn with_turns(
        &self,
        clause: &str,
        params: &Params<'_>,
    ) -> Result<Vec<(RunSummary, Turn)>> {
        self.0.releases.wait(None).await;
        let sql = format!("SELECT {SUMMARY}, turn FROM superstep.runs WHERE {clause}");
        let rows = self.query(&sql, params).await?;
        rows.iter().map(|row| Ok((summary(row)?, parse(row.try_get("turn")?)?))).collect()
    }
}
