use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use superstep_connect::{Connections, Database, Sql, SqlResult};
use superstep_core::{Json, Result};
use superstep_graph::Effect;
use tempfile::TempDir;

use crate::{Run, assert_fails_with, connections};

const SEED: &str = "\u{feff}PRAGMA foreign_keys = OFF;\r\nBEGIN;\r\n\
    CREATE TABLE stock (item TEXT PRIMARY KEY, count INTEGER CHECK (count >= 0), sold BOOLEAN);\r\n\
    INSERT INTO stock VALUES ('mug', 3, 0), ('pen', 0, 1);\r\nCOMMIT;\r\n";

struct Shop {
    folder: TempDir,
    database: Database,
}

impl Shop {
    fn seeded_by(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("seed.sql"), script).unwrap();
        let text = r#"{"databases": {"shop": {"path": "data/shop.db", "seed": "seed.sql"}}}"#;
        let connections = Connections::parse(text, folder.path().join("superstep.json")).unwrap();
        Self { database: connections.database("shop").unwrap(), folder }
    }

    async fn run(&self, sql: Sql, input: Json) -> Result<Json> {
        Run::of(sql.node_on(&self.database)?).output(input).await
    }

    async fn query(&self, query: &str, result: SqlResult) -> Result<Json> {
        self.run(sql(query).result(result), Json::Null).await
    }

    async fn mugs(&self) -> Json {
        self.query("SELECT count FROM stock WHERE item = 'mug'", SqlResult::One).await.unwrap()["count"].take()
    }

    fn files(&self) -> usize {
        std::fs::read_dir(self.folder.path().join("data")).unwrap().count()
    }
}

fn sql(query: &str) -> Sql {
    Sql::new("shop", query)
}

#[tokio::test]
async fn results_come_in_four_shapes() {
    let shop = Shop::seeded_by(SEED);
    let rows = shop
        .query("SELECT * FROM stock ORDER BY item; -- all; of it", SqlResult::Rows)
        .await
        .unwrap();
    assert_eq!(
        rows,
        json!([{ "item": "mug", "count": 3, "sold": false }, { "item": "pen", "count": 0, "sold": true }])
    );
    assert_eq!(shop.query("SELECT 1 WHERE 0", SqlResult::Optional).await.unwrap(), Json::Null);
    assert_eq!(
        shop.query("UPDATE stock SET sold = 1; SELECT 1", SqlResult::Changes).await.unwrap(),
        2
    );
    assert_fails_with(shop.query("SELECT 1 WHERE 0", SqlResult::One).await, "found no row");
    assert_fails_with(
        shop.query("SELECT item FROM stock", SqlResult::Optional).await,
        "found 2 rows",
    );
    assert_fails_with(
        shop.query("SELECT 1 AS a, 2 AS a", SqlResult::Rows).await,
        "two columns are named `a`",
    );
    assert_fails_with(shop.query("SELECT x'00' AS b", SqlResult::Rows).await, "hex()");
}

#[tokio::test]
async fn values_are_bound_and_stay_data() {
    let shop = Shop::seeded_by(SEED);
    let query = sql("SELECT :text AS text, ':text' AS quoted, :list ->> 1 AS second, @flag AS flag, :twice AS twice")
        .param("twice", "input.n * 2")
        .result(SqlResult::One);
    let text = "'; DROP TABLE stock; --";
    let row = shop
        .run(query.clone(), json!({ "text": text, "list": [1, 2], "flag": true, "n": 0.75 }))
        .await;
    assert_eq!(
        row.unwrap(),
        json!({ "text": text, "quoted": ":text", "second": 2, "flag": 1, "twice": 1.5 })
    );
    assert_fails_with(
        shop.run(query, json!({ "txet": "" })).await,
        "`input.text` is undefined; did you mean `txet`?",
    );
    assert_fails_with(shop.run(sql("SELECT :n"), json!({ "n": u64::MAX })).await, "too large");
}

#[tokio::test]
async fn a_failure_rolls_back_every_statement_and_is_definite() {
    let shop = Shop::seeded_by(SEED);
    let second_fails = "UPDATE stock SET count = 9 WHERE item = 'mug'; UPDATE stock SET count = -1";
    assert_fails_with(
        shop.query(second_fails, SqlResult::Changes).await,
        "CHECK constraint failed",
    );
    assert_fails_with(
        shop.query("UPDATE stock SET count = 9 RETURNING item", SqlResult::One).await,
        "found 2 rows",
    );
    assert_eq!(shop.mugs().await, 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_first_uses_seed_once_and_never_oversell() {
    let shop = Shop::seeded_by(SEED);
    let sell =
        "SELECT * FROM stock; UPDATE stock SET count = count - 1 WHERE item = 'mug' AND count > 0";
    let sales = join_all((0..12).map(|_| shop.query(sell, SqlResult::Changes))).await;
    assert_eq!(sales.into_iter().filter(|sale| sale.as_ref().unwrap() == 1).count(), 3);
    assert_eq!(shop.files(), 1);
}

#[tokio::test]
async fn a_reset_restores_the_seed_under_an_open_connection() {
    let shop = Shop::seeded_by(SEED);
    shop.database.reset().await.unwrap();
    let other = rusqlite::Connection::open(shop.folder.path().join("data/shop.db")).unwrap();
    other.execute_batch("UPDATE stock SET count = 0; CREATE TABLE extra (a)").unwrap();
    shop.database.reset().await.unwrap();
    assert_eq!(other.query_one("SELECT sum(count) FROM stock", [], |row| row.get(0)), Ok(3));
    assert_fails_with(
        shop.query("SELECT * FROM extra", SqlResult::Rows).await,
        "no such table: extra",
    );
}

#[tokio::test]
async fn a_bad_seed_or_a_missing_database_leaves_no_file() {
    let shop = Shop::seeded_by("CREATE TABLE a (b);\n\nINSERT INTO a VALUE (1);\nSELECT 1;");
    assert_fails_with(
        shop.query("SELECT 1", SqlResult::Rows).await,
        "seed.sql: line 3: near \"VALUE\"",
    );
    let unseeded = Database::open(shop.folder.path().join("data/other.db"));
    let write = Run::of(sql("DELETE FROM a").node_on(&unseeded).unwrap());
    assert_fails_with(write.output(Json::Null).await, "other.db does not exist");
    assert_fails_with(unseeded.reset().await, "no seed script");
    assert_eq!(shop.files(), 0);
}

#[tokio::test]
async fn an_endless_query_is_stopped_and_frees_its_lock() {
    let shop = Shop::seeded_by(SEED);
    let endless = "UPDATE stock SET count = 9; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";
    let endless = sql(endless).effect(Effect::None).timeout(Duration::from_millis(100));
    assert_fails_with(shop.run(endless, Json::Null).await, "did not end within");
    shop.query("UPDATE stock SET count = count + 1", SqlResult::Changes).await.unwrap();
    assert_eq!(shop.mugs().await, 4);
}

#[tokio::test]
async fn a_trigger_keeps_its_semicolons() {
    let shop = Shop::seeded_by(SEED);
    let script = "CREATE TRIGGER t AFTER DELETE ON stock BEGIN
        UPDATE stock SET count = CASE WHEN 1 THEN 7 END; END; DELETE FROM stock WHERE item = 'pen'";
    shop.query(script, SqlResult::Changes).await.unwrap();
    assert_eq!(shop.mugs().await, 7);
}

#[test]
fn only_plain_reads_have_no_effect() {
    let reads = [
        "select replace(a, 'x', ';delete') from \"update\"",
        "/* INSERT */ WITH a AS (SELECT 1) SELECT * FROM a; VALUES (1);",
    ];
    let writes = [
        "SELECT 1; DROP TABLE a",
        "WITH a AS (SELECT 1) delete FROM b",
        "WITH a AS (SELECT 1) REPLACE INTO b SELECT 1",
        "-- x\nANALYZE",
    ];
    assert!(reads.iter().all(|query| sql(query).default_effect() == Effect::None));
    assert!(writes.iter().all(|query| sql(query).default_effect() == Effect::Once));
}

#[test]
fn mistakes_are_found_without_opening_the_database() {
    let shop = connections(&json!({ "databases": { "shop": { "path": "absent.db" } } }));
    let cases = [
        (sql("SELEC 1"), "syntax error"),
        (sql("SELECT * FROM a; SELECT FROM b"), "syntax error"),
        (sql("DELETE FROM a; COMMIT"), "`COMMIT` cannot be used"),
        (sql("ATTACH 'x' AS x"), "`ATTACH` cannot be used"),
        (sql("SELECT ?"), "name each parameter"),
        (sql("SELECT '{{ input.id }}'"), "not a template"),
        (sql(" -- nothing"), "no statement"),
        (sql("SELECT :order").param("ordr", "1"), "did you mean `order`?"),
        (Sql::new("shp", "SELECT 1"), "did you mean `shop`?"),
    ];
    for (sql, expected) in cases {
        let problems = sql.problems(&shop);
        assert!(problems.len() == 1 && problems[0].message.contains(expected), "{problems:?}");
    }
    assert_eq!(sql("SELECT a FROM unknown_table WHERE b = :b").problems(&shop), []);
}

#[tokio::test]
async fn no_other_file_can_be_reached() {
    let elsewhere = tempfile::tempdir().unwrap();
    let other = elsewhere.path().join("other.db").display().to_string();
    let attempts = [format!("ATTACH '{other}' AS o"), format!("ATTACH '' || '{other}' AS o")];
    for attempt in attempts.into_iter().chain([format!("VACUUM INTO '{other}'")]) {
        let seeded = Shop::seeded_by(&attempt).query("SELECT 1", SqlResult::One).await;
        assert_fails_with(seeded, "cannot reach other files");
        assert!(Shop::seeded_by(SEED).query(&attempt, SqlResult::Rows).await.is_err());
    }
    assert_eq!(std::fs::read_dir(elsewhere.path()).unwrap().count(), 0);
    assert_eq!(Shop::seeded_by(&format!("{SEED} VACUUM")).mugs().await, 3);
}
