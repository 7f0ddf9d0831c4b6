//! A disk that fills up, a folder that cannot be written, and a database that goes away.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use superstep_studio::{RunFilter, Runs};

use crate::autopsy::Remains;
use crate::payday::{DATABASE, Day, Payday, newest_fixture, words};
use crate::sandbox::{Ran, finish};
use crate::{Tally, seeded, sized, wait_until};

const DAY: Day = Day { name: "day", rounds: 1 };
const NOBODY: u32 = 65534;

/// A command in the surroundings of `like`, with its arguments after its own.
fn by_way_of(mut command: Command, like: &Command) -> Command {
    command.args(like.get_args()).current_dir(like.get_current_dir().unwrap());
    command.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// No file can grow past a size, so the system refuses writes as it does on a full disk.
fn with_room(payday: &Payday, bytes: usize, arguments: &[String]) -> Ran {
    let (command, mut shell) = (payday.command(arguments), Command::new("sh"));
    let script = format!("trap '' XFSZ; ulimit -f {}; exec \"$0\" \"$@\"", bytes / 512);
    shell.arg("-c").arg(script).arg(command.get_program());
    by_way_of(shell, &command).output().unwrap().into()
}

/// Permissions do not bind root, so root runs the command as another user.
fn as_ordinary_user(payday: &Payday, line: &str) -> Ran {
    let (mut command, folder) = (payday.command(&words(line)), payday.sandbox.outside());
    if folder.metadata().unwrap().uid() != 0 {
        return command.output().unwrap().into();
    }
    set_mode(folder, 0o755);
    // The build folder may be closed to that user.
    let (built, program) = (command.get_program(), folder.join("superstep"));
    if !program.exists() {
        fs::hard_link(built, &program).or_else(|_| fs::copy(built, &program).map(drop)).unwrap();
    }
    by_way_of(Command::new(program), &command).uid(NOBODY).gid(NOBODY).output().unwrap().into()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn complaint(ran: &Ran) -> String {
    match ran.code {
        Some(2) => ran.stderr.clone(),
        _ => ran.error()["message"].as_str().unwrap().to_owned(),
    }
}

#[test]
fn a_full_disk_stops_a_run_clearly_and_it_goes_on_once_there_is_room() {
    let (mut rng, mut tally, cases) = (seeded(), Tally::default(), sized(6, 100));
    for case in 0..cases {
        // Up to what the log holds near the run's end, and closer together where it is made.
        let share = (case as f64 + rng.f64()) / cases as f64;
        let (payday, room) = (Payday::new(), 512 + (share * share * 600e3) as usize);
        let mut ran = with_room(&payday, room, &DAY.start());
        let remains = Remains::of(&payday, DAY.name);
        if ran.code != Some(3) {
            let why = complaint(&ran);
            assert!(why.contains("runs.db: the disk is full"), "with {room} bytes: {why}");
            assert_eq!(ran.code, Some(if remains.has_run { 1 } else { 2 }), "{why}");
            tally.add(if remains.has_run { "stopped in the run" } else { "refused to start" }, 1);
            ran = payday.obey(&if remains.has_run { DAY.resume() } else { DAY.start() });
        }
        assert_eq!(payday.see_through(ran), DAY.output());
        payday.assert_paid(DAY.payments());
        tally.add("sizes", 1);
    }
    tally.print("Full disks");
    assert!(tally.of("stopped in the run") > 0 && tally.of("refused to start") > 0);
}

#[test]
fn on_a_full_disk_an_answer_sends_nothing_and_saving_leaves_no_file() {
    let payday = Payday::new();
    payday.tell(r#"run echo.graph.json --input "hi""#).output();
    // A reader keeps the log from being emptied, so it is already past the limit.
    let reader = rusqlite::Connection::open(payday.sandbox.path(DATABASE)).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM runs").unwrap();
    let answer = payday.answers(&payday.obey(&DAY.start()));
    let files = || fs::read_dir(payday.sandbox.path("")).unwrap().count();
    let before = (payday.bank.paid(), files());
    for arguments in [&answer, &words("save day --out day.run")] {
        let why = complaint(&with_room(&payday, 33_000, arguments));
        assert!(why.contains("the disk is full"), "{why}");
    }
    assert_eq!((payday.bank.paid(), files()), before);
    assert_eq!(payday.obey(&answer).output(), DAY.output());
}

#[test]
fn in_a_read_only_folder_nothing_runs_and_the_message_says_why() {
    let (empty, used) = (Payday::new(), Payday::restored(&newest_fixture()));
    let start = DAY.start().join(" ");
    set_mode(&empty.sandbox.path(""), 0o555);
    as_ordinary_user(&empty, &start).assert_refused(&[".superstep", "Permission denied"]);

    let private = used.sandbox.path(".superstep");
    fs::write(private.join(".gitignore"), "*\n").unwrap();
    for (folder, file) in [(0o555, 0o666), (0o777, 0o444)] {
        set_mode(&private, folder);
        set_mode(&used.sandbox.path(DATABASE), file);
        for line in [&*start, "resume paused"] {
            let why = complaint(&as_ordinary_user(&used, line));
            assert!(why.contains("runs.db") && why.contains("check the permissions"), "{why}");
        }
    }
    assert_eq!([empty.bank.paid(), used.bank.paid()], [[""; 0]; 2]);

    // A saved run only has to be readable.
    let out = empty.sandbox.outside().join("out");
    fs::create_dir(&out).unwrap();
    set_mode(&out, 0o777);
    set_mode(&empty.sandbox.path("saved.run"), 0o444);
    let opened = as_ordinary_user(&empty, "open saved.run --db ../out/runs.db");
    assert_eq!(opened.last()["status"], "interrupted", "{opened:#?}");
    set_mode(&empty.sandbox.path(""), 0o755);
}

#[test]
fn a_run_whose_database_is_deleted_sends_nothing_more() {
    for suffix in ["", "-wal"] {
        let payday = Payday::new();
        payday.bank.hold("day 1 charge");
        let child = payday.command(&DAY.start()).spawn().unwrap();
        wait_until(|| payday.bank.is_holding());
        fs::remove_file(payday.sandbox.path(&format!("{DATABASE}{suffix}"))).unwrap();
        payday.bank.release();
        assert!(complaint(&finish(child)).contains("deleted or replaced"));
        assert!(!payday.bank.paid().contains(&"day 1 pay".to_owned()));
    }
}

#[tokio::test]
async fn the_window_follows_a_database_that_was_replaced() {
    let payday = Payday::restored(&newest_fixture());
    let runs = Runs::open(&payday.sandbox.path(DATABASE)).unwrap();
    fs::remove_dir_all(payday.sandbox.path(".superstep")).unwrap();
    payday.tell(r#"run echo.graph.json --input "hi""#).output();
    assert_eq!(runs.list(&RunFilter::default()).await.unwrap().total, 1);
}

#[test]
fn once_a_command_has_ended_the_database_file_holds_everything() {
    let payday = Payday::new();
    for turn in 1..=5 {
        payday.tell(r#"run echo.graph.json --input "hi""#).output();
        fs::copy(payday.sandbox.path(DATABASE), payday.sandbox.path("copy.db")).unwrap();
        assert_eq!(payday.tell("runs --db copy.db").lines().len(), turn);
    }
}
