//! However a deterministic graph is run, it gives the same output, state and effects.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use superstep_core::*;
use superstep_graph::journal::{Event, Status};
use superstep_graph::*;

use crate::random::{Sketch, sketch};
use crate::support::{Log, memory};

/// A question restarts the step limit, so a loop around one can go on for ever.
const MAX_ANSWERS: usize = 12;

#[derive(Debug, PartialEq)]
enum Ending {
    Output(Json),
    Failed,
    Endless,
}

type Setup = fn(Call<Json, Json>) -> Call<Json, Json>;

/// Answers questions and passes pauses until the run ends. The graph is built anew for each call,
/// so nothing but the store carries over.
async fn drive(sketch: &Sketch, store: Arc<MemoryStore>, payments: &Log, setup: Setup) -> Ending {
    let call = || setup(sketch.build(payments).call().record(store.clone(), "run"));
    let mut outcome = match store.summary("run").await {
        Ok(_) => call().resume(Resume::new()).await,
        Err(_) => call().invoke(json!({ "x": 1 })).await,
    };
    loop {
        let interrupts = match outcome {
            Ok(Outcome::Completed(output)) => return Ending::Output(output),
            Ok(Outcome::Interrupted(interrupts)) => interrupts,
            Err(error) => {
                assert!(
                    matches!(error.kind(), ErrorKind::MaxSteps | ErrorKind::NoTasks),
                    "{error:?}"
                );
                return Ending::Failed;
            }
        };
        let entries = store.entries("run", 0, u64::MAX).await.unwrap();
        if entries.iter().filter(|entry| matches!(entry.event, Event::Answered { .. })).count()
            >= MAX_ANSWERS
        {
            return Ending::Endless;
        }
        assert!(interrupts.iter().all(|it| it.reason == Reason::Question || it.reason.is_pause()));
        // One at a time, so that the others are parked.
        let question = interrupts.iter().find(|interrupt| interrupt.reason == Reason::Question);
        let resume = question
            .iter()
            .fold(Resume::new(), |resume, asked| resume.answer(&asked.id, &asked.info["question"]));
        outcome = call().resume(resume).await;
    }
}

fn watching_everything() -> Breakpoints {
    let set = Breakpoints::new().on_error().on_change("", "count");
    set.before_if("d0n0", |_| Ok(true))
        .after_if("d0n0", |_| Ok(false))
        .after_if("d0n1", |_| Ok(true))
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_time()
        .build()
        .unwrap()
        .block_on(future)
}

/// Paths of a failing DAG race, so what else it did, even whether it asked first, is not fixed.
fn same(a: &Ending, b: &Ending) -> bool {
    a == b || !(matches!(a, Ending::Output(_)) || matches!(b, Ending::Output(_)))
}

fn cases(default: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() {
        Config::default().cases
    } else {
        default
    };
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn invoke_equals_the_concatenated_stream(sketch in sketch(2)) {
        let flow = sketch.build(&Log::default());
        let input = json!({ "x": 1 });
        let [invoked, streamed] = block_on(async { [flow.invoke(input.clone()).await, flow.stream(input).concat().await] });
        prop_assert_eq!(invoked.ok(), streamed.ok());
    }

    #[test]
    fn a_run_that_streams_or_pauses_at_every_step_equals_a_straight_one(sketch in sketch(2)) {
        let setups: [Setup; 5] = [
            |call| call.breakpoints(watching_everything()).streaming(true),
            |call| call.streaming(true),
            |call| call.step(Step::In),
            |call| call.step(Step::In).streaming(true),
            |call| call.step(Step::Over).streaming(true),
        ];
        let expected_payments = Log::default();
        let expected = block_on(drive(&sketch, memory(), &expected_payments, |call| call));
        for setup in setups {
            let payments = Log::default();
            let ending = block_on(drive(&sketch, memory(), &payments, setup));
            prop_assert!(same(&ending, &expected), "{ending:?} is not {expected:?}");
            if matches!(ending, Ending::Output(_)) {
                prop_assert_eq!(payments.sorted(), expected_payments.sorted());
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn a_fork_from_any_step_at_any_depth_ends_the_same_and_fires_nothing(sketch in sketch(1)) {
        block_on(async {
            let (store, streaming): (_, Setup) = (memory(), |call| call.streaming(true));
            let expected = drive(&sketch, store.clone(), &Log::default(), streaming).await;
            if !matches!(expected, Ending::Output(_)) {
                return Ok(());
            }
            for entry in store.entries("run", 0, u64::MAX).await.unwrap() {
                let Event::Settled { address, step, .. } = entry.event else { continue };
                let (copy, payments) = (memory(), Log::default());
                let mut parent = journal::Archive::of(&*store, "run").await.unwrap();
                parent.record.id = "parent".into();
                copy.restore(parent).await.unwrap();
                let fork = Fork::new("parent", step).inside(address.clone());
                sketch.build(&payments).call().record(copy.clone(), "run").fork(fork).await.unwrap();
                let ending = drive(&sketch, copy, &payments, streaming).await;
                prop_assert_eq!((&ending, payments.lines()), (&expected, vec![]), "from step {} of `{}`", step, address);
            }
            Ok(())
        })?;
    }

    #[test]
    fn a_run_reloaded_from_any_point_in_its_journal_ends_the_same(sketch in sketch(1)) {
        block_on(async {
            let (store, streaming): (_, Setup) = (memory(), |call| call.streaming(true));
            let expected = drive(&sketch, store.clone(), &Log::default(), streaming).await;
            let entries = store.entries("run", 0, u64::MAX).await.unwrap();
            for cut in (0..entries.len()).step_by(1 + entries.len() / 60) {
                let copy = memory();
                let claim = copy.create(store.record("run").await.unwrap()).await.unwrap();
                let mut paid = Vec::new();
                for entry in &entries[..cut] {
                    // Through text, as a real store keeps it.
                    claim.append(serde_json::from_str(&serde_json::to_string(entry).unwrap()).unwrap());
                    if let Event::Effect(record @ journal::EffectRecord { outcome: journal::EffectOutcome::Done { .. }, .. }) = &entry.event {
                        paid.push(format!("{} ", record.address));
                    }
                }
                drop(claim);
                prop_assert_ne!(copy.summary("run").await.unwrap().status, Status::Running);
                let payments = Log::default();
                let ending = drive(&sketch, copy, &payments, streaming).await;
                prop_assert!(same(&ending, &expected), "cut at {cut}: {ending:?} is not {expected:?}");
                let repeated = payments.lines().into_iter().find(|line| paid.iter().any(|done| line.starts_with(done)));
                prop_assert_eq!(repeated, None);
            }
            Ok(())
        })?;
    }
}
