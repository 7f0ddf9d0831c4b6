//! Bad days: killed processes, races, failing disks and damaged files. See docs/guarantees.md.
#![cfg(unix)]

// Each suite that shares it uses a part of it.
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

mod autopsy;
mod bank;
mod damage;
mod disk;
mod formats;
mod journals;
mod kills;
mod payday;
mod races;

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

/// Only a hung test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// How many faults of a kind to try.
fn sized(sample: usize, full: usize) -> usize {
    if env::var_os("SUPERSTEP_ALL_FAULTS").is_some() { full } else { sample }
}

fn seeded() -> fastrand::Rng {
    let seed = env::var("SUPERSTEP_FAULT_SEED").map_or(1, |seed| seed.parse().unwrap());
    fastrand::Rng::with_seed(seed)
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never came to hold");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Runs work on a thread of its own, and fails the test if it panics or hangs.
fn promptly<T: Send + 'static>(case: &str, work: impl Future<Output = T> + Send + 'static) -> T {
    let (done, result) = mpsc::channel();
    thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        done.send(runtime.block_on(work))
    });
    result.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("{case}: a panic or a hang"))
}

/// Counts what happened, for the figures in the manual.
#[derive(Default)]
struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    fn add(&mut self, what: &'static str, count: usize) {
        *self.0.entry(what).or_default() += count;
    }

    fn of(&self, what: &str) -> usize {
        self.0.get(what).copied().unwrap_or(0)
    }

    fn print(&self, title: &str) {
        let lines: Vec<_> =
            self.0.iter().map(|(what, count)| format!("{count:6}  {what}")).collect();
        println!("\n{title}\n{}", lines.join("\n"));
    }
}
