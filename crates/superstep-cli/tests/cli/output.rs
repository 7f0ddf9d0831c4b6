//! What a person sees.

use std::process::Command;

use serde_json::json;

use crate::sandbox::{Ran, Sandbox, chain};

#[cfg(unix)]
#[test]
fn the_printed_resume_command_works_as_pasted() {
    let sandbox = Sandbox::examples();
    let run = ["run", "refund-risk.graph.json", "--sample", "High risk"];
    let waiting =
        sandbox.human(&[&run[..], &["--run-id", "Ann's $run", "--db", "my runs.db"]].concat());
    assert_eq!(waiting.code, Some(3));
    for part in ["I need this order's risk data", "scripted", "tool risk", "Refund 749.00"] {
        assert!(waiting.stdout.contains(part), "`{part}` is missing from {waiting:#?}");
    }

    let line = waiting.stdout.lines().find(|line| line.ends_with("=true")).unwrap();
    let script = format!("superstep() {{ \"$0\" \"$@\"; }}; {line}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_superstep")]).current_dir(sandbox.path(""));
    let resumed = Ran::from(shell.output().unwrap());
    assert!(resumed.stdout.contains(r#""stage": "adopted""#), "{resumed:#?}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    const HOSTILE: &str = "a\u{1b}]0;title\u{7}\u{9b}2J\r\u{202e}z";
    let nodes = json!({
        "say": { "kind": "model", "model": "echo", "output": "string" },
        "ask": { "kind": "ask", "question": "{{ input }}", "output": "string" }
    });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["say", "ask"]) }));
    let echo = json!({ "provider": "scripted", "rules": [{ "say": "{{ prompt }}" }] });
    sandbox.write("superstep.json", &json!({ "version": 1, "models": { "echo": echo } }));
    let input = json!(HOSTILE).to_string();
    let run = ["run", "g.graph.json", "--input", &input];

    let commands: [&[&str]; 6] = [
        &[&run[..], &["--run-id", HOSTILE]].concat(),
        &[&run[..], &["--json"]].concat(),
        &["runs"],
        &["show", HOSTILE],
        &["trace", HOSTILE, "--values"],
        &["resume", HOSTILE, "--break-before", HOSTILE],
    ];
    for arguments in commands {
        // Colour is forced, as on a terminal; without it, escape sequences are stripped anyway.
        let ran =
            Ran::from(sandbox.command(arguments).env("CLICOLOR_FORCE", "1").output().unwrap());
        let printed = ran.stdout + &ran.stderr;
        assert!(printed.contains(r"a\u001b]0;title"), "{arguments:?} printed {printed}");
        assert!(
            !printed.contains(['\u{7}', '\u{9b}', '\r', '\u{202e}'])
                && !printed.contains("\u{1b}]")
        );
    }
    assert_eq!(sandbox.json(&run).interrupt()["info"]["question"], HOSTILE);
}

/// `script` lends the command a terminal.
#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_questions_are_asked_until_the_answer_fits() {
    use std::io::Write;
    use std::process::Stdio;

    let sandbox = Sandbox::with(crate::sandbox::discount());
    let mut script = Command::new("script");
    script.args([
        "-qec",
        r#""$SUPERSTEP" run g.graph.json --input "$ORDER" --db runs.db"#,
        "/dev/null",
    ]);
    script
        .env("SUPERSTEP", env!("CARGO_BIN_EXE_superstep"))
        .env("ORDER", crate::sandbox::WITH_COUPON);
    script.env("SHELL", "/bin/sh").env("NO_COLOR", "1").current_dir(sandbox.path(""));
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    keyboard.write_all(b"half\n25\n").unwrap();

    let ran = crate::sandbox::finish(child);
    assert_eq!(ran.code, Some(0), "{ran:#?}");
    assert!(ran.stdout.contains("Percent off 80?") && ran.stdout.contains("expected integer"));
    assert!(ran.stdout.lines().last().unwrap().starts_with("60"), "{ran:#?}");
}
