use std::time::{Duration, Instant};

use superstep_core::{Error, Result};

const BUDGET: Duration = Duration::from_millis(700);

pub(crate) fn is_wanted(name: &str) -> bool {
    std::env::args().nth(1).is_none_or(|filter| name.contains(&filter))
}

/// Prints the median time of `work`, divided by the `units` of work that it does.
pub(crate) async fn time<Fut: Future<Output = Result<bool>>>(
    name: &str,
    units: u32,
    work: impl Fn() -> Fut,
) -> Result<()> {
    if !is_wanted(name) {
        return Ok(());
    }
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || began.elapsed() < BUDGET {
        let started = Instant::now();
        if !work().await? {
            return Err(Error::msg(format!("{name} gave a wrong result")));
        }
        times.push(started.elapsed());
    }
    times.sort();
    println!("{name:<48} {:>10.1?}", times[times.len() / 2] / units);
    Ok(())
}
