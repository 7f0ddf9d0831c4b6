//! A payment that waits for a person, across restarts, and is made once.
//!
//! `cargo run --example approval` starts it, and prints the arguments that answer it.

use std::sync::Arc;

use superstep::prelude::*;

async fn approve(cents: u64, ctx: Ctx) -> Result<u64> {
    let approved = ctx.ask(format!("Pay {cents} cents?"))?;
    Ok(if approved { cents } else { 0 })
}

async fn pay(cents: u64, ctx: Ctx) -> Result<String> {
    Ok(format!("paid {cents} cents with key {}", ctx.idempotency_key()))
}

#[tokio::main]
async fn main() -> Result<()> {
    let flow =
        Chain::new("payment").then(approve).then(node(pay).effect(Effect::Once)).compile()?;
    let store = Arc::new(SqliteStore::open(".superstep/runs.db")?);
    let run = |id: &str| flow.call().record(store.clone(), id);

    let id = superstep::new_run_id();
    let outcome = match &std::env::args().collect::<Vec<_>>()[1..] {
        [id, interrupt, answer] => {
            run(id).resume(Resume::new().answer(interrupt, answer == "yes")).await?
        }
        _ => run(&id).invoke(4200).await?,
    };
    match outcome {
        Outcome::Completed(receipt) => println!("{receipt}"),
        Outcome::Interrupted(asked) => {
            println!("{} Run again with: {id} {} yes", asked[0].info["question"], asked[0].id);
        }
    }
    Ok(())
}
