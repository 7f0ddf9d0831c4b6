//! The Rust contestants' side of the protocol in `README.md`.

use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

const BUDGET: Duration = Duration::from_millis(700);

/// The median seconds that `run` takes. It says whether its result was right.
pub(crate) async fn time<Fut: Future<Output = bool>>(run: impl Fn() -> Fut) -> f64 {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.is_empty() || began.elapsed() < BUDGET {
        let started = Instant::now();
        assert!(run().await, "wrong result");
        times.push(started.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

/// Starts that many runs at once, and says whether all were right.
pub(crate) async fn at_once<Fut>(count: u64, run: impl Fn() -> Fut) -> bool
where
    Fut: Future<Output = bool> + Send + 'static,
{
    let mut are_right = true;
    for task in Vec::from_iter((0..count).map(|_| tokio::spawn(run()))) {
        are_right &= task.await.unwrap_or(false);
    }
    are_right
}

/// Keeps a core busy for 20 ms.
pub(crate) fn compute() {
    let started = Instant::now();
    while started.elapsed() < Duration::from_millis(20) {}
}

/// A kilobyte of text that does not compress, for each step.
pub(crate) fn lines(steps: u64) -> Vec<String> {
    let line = |_| (0..32).map(|_| uuid::Uuid::new_v4().simple().to_string()).collect();
    (0..steps).map(line).collect()
}

pub(crate) fn bytes_in(folder: &Path) -> u64 {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    files.flat_map(|file| file.metadata()).map(|about| about.len()).sum()
}

pub(crate) fn report(seconds: f64, bytes: u64) {
    println!(r#"{{"seconds": {seconds}, "bytes": {bytes}}}"#);
    // The driver reads this process's peak memory before it lets go.
    let _ = std::io::stdin().read(&mut [0]);
}
