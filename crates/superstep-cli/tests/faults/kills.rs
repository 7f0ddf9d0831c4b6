//! SIGKILL at seeded moments, again and again until each run has completed.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::thread::sleep;
use std::time::{Duration, Instant};

use superstep_core::Component;
use superstep_graph::journal::{EffectOutcome, Event};

use crate::autopsy::{Remains, assert_sound};
use crate::payday::{DATABASE, Day, Payday};
use crate::sandbox::{Ran, finish};
use crate::{Tally, seeded, sized};

const DAY: Day = Day { name: "day", rounds: 2 };
/// The most lines of output between two kills. An undisturbed run prints about 350.
const LONGEST_GAP: usize = 120;
const KILLS: &str = "kills";

/// Moments go by a run's progress rather than by the clock, so they are spread over the whole
/// run however fast the machine is.
struct Killer {
    rng: fastrand::Rng,
    lines_to_go: usize,
    /// How long the last process took to print its first line.
    start_up: Duration,
    tally: Tally,
}

impl Killer {
    /// `None` if the process was killed before it ended.
    fn stalk(&mut self, payday: &Payday, arguments: &[String]) -> Option<Ran> {
        let (mut child, spawned) = (payday.command(arguments).spawn().unwrap(), Instant::now());
        let (mut output, mut stdout) = (BufReader::new(child.stdout.take().unwrap()), Vec::new());
        if self.rng.usize(..10) == 0 {
            sleep(self.start_up.mul_f64(self.rng.f64()));
            child.kill().unwrap();
        } else {
            while self.lines_to_go > 0 && output.read_until(b'\n', &mut stdout).unwrap() > 0 {
                if !stdout[..stdout.len() - 1].contains(&b'\n') {
                    self.start_up = spawned.elapsed();
                }
                self.lines_to_go -= 1;
            }
            if self.lines_to_go == 0 {
                sleep(Duration::from_micros(self.rng.u64(..4000)));
                child.kill().unwrap();
                self.lines_to_go = self.rng.usize(1..=LONGEST_GAP);
            }
        }
        output.read_to_end(&mut stdout).unwrap();
        let ran = finish(child);
        ran.code.map(|_| Ran { stdout: String::from_utf8(stdout).unwrap(), ..ran })
    }

    /// One run, from an empty workspace to its end.
    fn hound(&mut self, most_kills: usize) {
        let payday = Payday::new();
        let streaming = Vec::from_iter(self.rng.bool().then(|| "--no-stream".to_owned()));
        let (mut next, mut stored) = (DAY.start(), 0);
        // How often each finished effect had been sent when its result was first seen stored.
        let mut finished: HashMap<String, usize> = HashMap::new();
        let times_sent =
            |key: &str| payday.bank.payments().iter().filter(|it| it.key == key).count();
        loop {
            next.extend(streaming.clone());
            let ran = match self.tally.of(KILLS) < most_kills {
                true => self.stalk(&payday, &next),
                false => Some(payday.obey(&next)),
            };
            if let Some(ran) = ran {
                if ran.code == Some(0) {
                    break;
                }
                next = payday.answers(&ran);
                stored = Remains::of(&payday, DAY.name).entries.len();
                let count = |word| next.iter().filter(|it| it.contains(word)).count();
                self.tally
                    .add("then: in doubt, and the person supplied the result", count("supply"));
                self.tally.add("then: in doubt, and the person had it sent", count("send"));
                continue;
            }
            let remains = Remains::of(&payday, DAY.name);
            self.note_landing(&payday, &remains, stored);
            for key in remains.finished() {
                finished.entry(key.to_owned()).or_insert_with(|| times_sent(key));
            }
            if remains.is_completed() {
                break;
            }
            stored = remains.entries.len();
            next = if remains.has_run { DAY.resume() } else { DAY.start() };
        }
        assert_eq!(payday.tell("show day").output(), DAY.output());
        for (key, times) in finished {
            assert_eq!(times_sent(&key), times, "the finished effect {key} fired again");
        }
        let repeats = payday.assert_paid(DAY.payments());
        assert_sound(&payday.sandbox.path(DATABASE));
        self.tally.add("then: idempotent, and sent again with its key", repeats);
        self.tally.add("runs", 1);
        self.tally.add("payments", DAY.payments().len());
    }

    /// A kill can be in several of these places at once.
    fn note_landing(&mut self, payday: &Payday, remains: &Remains, stored_before: usize) {
        let has_written = remains.entries.len() > stored_before;
        let (at_work, payments) = (remains.at_work(), payday.bank.payments());
        let is_inside = |node: &str| at_work.iter().any(|it| it.name == node);
        let innermost = at_work.iter().filter(|outer| {
            at_work.iter().filter(|it| outer.address.contains(&it.address)).count() == 1
        });
        let is_pending = |arrived: bool| {
            let mut open =
                remains.ledger.iter().filter(|it| matches!(it.outcome, EffectOutcome::Intended));
            open.any(|line| payments.iter().any(|it| it.key == line.key) == arrived)
        };
        let has_stopped = remains.entries.last().is_some_and(|last| {
            matches!(last.event, Event::Suspended { .. } | Event::Completed { .. })
        });
        let is_looping = at_work.iter().any(|it| {
            it.address.as_str().split('/').next().is_some_and(|visit| visit.ends_with("#2"))
        });
        let in_a_run = [
            ("in: the loop's second round", is_looping),
            ("in: two or more nodes at once", innermost.count() > 1),
            ("in: a subgraph", is_inside("review")),
            ("in: an `each`", is_inside("batch")),
            ("in: an agent", remains.is_in(Component::Agent)),
            ("in: a sub-agent", is_inside("closer")),
            ("in: a model call", remains.is_in(Component::Model)),
            ("in: a tool call", remains.is_in(Component::Tool)),
            ("in: an effect that was recorded and had not arrived", is_pending(false)),
            ("in: an effect that had arrived, with no result stored", is_pending(true)),
            ("in: a gap between nodes", at_work.is_empty() && !has_stopped),
            ("in: exiting, with the outcome stored", has_stopped),
        ];
        for (place, is_there) in in_a_run {
            self.tally.add(place, (has_written && is_there).into());
        }
        self.tally.add("in: starting, with nothing stored", (!remains.has_run).into());
        self.tally
            .add("in: resuming, with nothing new stored", (remains.has_run && !has_written).into());
        self.tally.add(KILLS, 1);
    }
}

#[test]
fn a_run_killed_at_any_moment_resumes_to_the_same_outcome_and_repeats_no_effect() {
    let (mut rng, kills) = (seeded(), sized(20, 500));
    let lines_to_go = rng.usize(1..=LONGEST_GAP);
    let start_up = Duration::from_millis(50);
    let mut killer = Killer { rng, lines_to_go, start_up, tally: Tally::default() };
    while killer.tally.of(KILLS) < kills {
        killer.hound(kills);
    }
    killer.tally.print("Kills");
    assert!(killer.tally.of("in: a subgraph") + killer.tally.of("in: an agent") > 0);
}
