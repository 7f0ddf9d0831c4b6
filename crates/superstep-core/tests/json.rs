//! Reading JSON from people, models and servers.

use serde_json::json;
use superstep_core::{read_json, read_json_reply};

#[test]
fn sound_text_reads_as_serde_reads_it() {
    let text = r#"{"a": {"a": 1}, "b": [{"a": 1}, {"a": "\"a\": 123456789012345678901 \\"}],
        "ends": [18446744073709551615, -9223372036854775808, -0, 1e30, 100000000000000000000.0]}"#;
    let expected = serde_json::from_str(text).unwrap();
    assert_eq!(read_json(&format!("\u{feff}{text}").replace('\n', "\r\n")), Ok(expected));
}

#[test]
fn a_refusal_names_its_cause_and_place() {
    let (deep, many) = ("[".repeat(128), format!("[{}0]", "0,".repeat(4_000_000)));
    for (text, cause, place) in [
        ("{\"é\": 1,\n \"\\u00e9\": 2}", "`é` is given twice", (2, 2)),
        (r#"[{"a": [], "b": {"a": 1}, "a": 2}]"#, "`a` is given twice", (1, 27)),
        ("[\"é\", 18446744073709551616]", "beyond 64 bits", (1, 7)),
        ("-9223372036854775809", "beyond 64 bits", (1, 1)),
        (&deep, "more than 127 deep", (1, 128)),
        (&many, "more than 4000000 values", (1, 7_999_999)),
        (" \r\n", "it is empty", (2, 1)),
        ("{\n  // why\n}", "comments", (2, 3)),
        ("```json\n{}\n```", "Markdown fence", (1, 1)),
        ("[NaN]", "no NaN", (1, 2)),
        ("[True]", "write true", (1, 2)),
        ("{“a”: 1}", "straight double quotes", (1, 2)),
        ("{\u{a0}\"a\": 1}", "no-break space", (1, 2)),
        ("[1,]", "trailing comma", (1, 4)),
        ("\"cut \\", "EOF", (1, 6)),
    ] {
        let bad = read_json(text).unwrap_err();
        assert!(bad.message.contains(cause) && (bad.line, bad.column) == place, "{cause}: {bad}");
    }
}

#[test]
fn a_reply_keeps_every_digit_of_a_long_integer() {
    let (wei, owed) = ("123456789012345678901234567890", "-9223372036854775809");
    let reply = read_json_reply(&format!(r#"{{"wei":{wei},"rest":[1,{owed}]}}"#));
    assert_eq!(reply, Ok(json!({ "wei": wei, "rest": [1, owed] })));
}
