//! The example graphs, damaged at random. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::{Bundle, Document, GRAPH_SUFFIX};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../graphs");

/// Each example's file name and content.
static EXAMPLES: LazyLock<Vec<(String, Json)>> = LazyLock::new(|| {
    let names = fs::read_dir(FOLDER).unwrap().map(|it| it.unwrap().file_name().into_string());
    let mut names = Vec::from_iter(names.flatten().filter(|name| name.ends_with(GRAPH_SUFFIX)));
    names.sort();
    names.into_iter().map(|name| (name.clone(), read(&name).unwrap().parse().unwrap())).collect()
});

static CONNECTIONS: LazyLock<Connections> = LazyLock::new(|| Connections::find(FOLDER).unwrap());

fn read(file: &str) -> std::io::Result<String> {
    fs::read_to_string(format!("{FOLDER}/{file}"))
}

/// The JSON pointer of every value inside one.
fn pointers(value: &Json, at: &str) -> Vec<String> {
    let parts: Vec<(String, &Json)> = match value {
        Json::Array(items) => items.iter().enumerate().map(|(n, it)| (n.to_string(), it)).collect(),
        Json::Object(fields) => {
            fields.iter().map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it)).collect()
        }
        _ => Vec::new(),
    };
    let below = |(key, part)| {
        let pointer = format!("{at}/{key}");
        pointers(part, &pointer).into_iter().chain([pointer])
    };
    parts.into_iter().flat_map(below).collect()
}

fn awkward() -> Json {
    json!([
        null, true, 0, -1, 1.5, u32::MAX, u64::MAX, 1e308, [], {}, [[]], [null], { "": {} }, "", " ",
        "start", "end", "dag", "workflow", "any[][]", "..", "a.b", "a/b", "0", "é😀\u{0}\n", "{{",
        "{% for", "nodes[input]", "state", { "$ref": "#" }, { "$ref": "#/types/Order" },
        { "kind": "join" }, { "from": "end", "to": "start" },
    ])
}

/// Changes one place. Most changes use another part of some example, so that they get past parsing.
fn damage(graph: &mut Json, [way, place, example, part]: [Index; 4]) {
    let places = pointers(graph, "");
    let place = place.get(&places);
    let (parent, key) = place.rsplit_once('/').unwrap();
    let donor = &example.get(&EXAMPLES).1;
    let mut parts = pointers(donor, "");
    let way = way.index(8);
    if way >= 5 && parts.iter().any(|it| it.rsplit('/').next() == Some(key)) {
        parts.retain(|it| it.rsplit('/').next() == Some(key));
    }
    let new = match way {
        0..=2 => part.get(awkward().as_array().unwrap()).clone(),
        3 => graph.pointer(&places[part.index(places.len())]).unwrap().clone(),
        _ => donor.pointer(&parts[part.index(parts.len())]).unwrap().clone(),
    };
    match (way, graph.pointer_mut(parent).unwrap()) {
        (0, Json::Object(fields)) => {
            let removed = fields.shift_remove(key);
            fields.extend(new.as_str().map(str::to_owned).zip(removed));
        }
        (0 | 5, Json::Array(items)) => items.push(new),
        (5, Json::Object(fields)) => fields.extend(new.as_object().cloned().unwrap_or_default()),
        _ => *graph.pointer_mut(place).unwrap() = new,
    }
}

/// Whatever the text, it loads just if it has no error, and saving it does not break it.
fn assert_sound(name: &str, text: &str) {
    let loads = |text: &str| {
        let bundle =
            Bundle::read(name, |file| if file == name { Ok(text.into()) } else { read(file) });
        let problems = bundle.check(&CONNECTIONS);
        let lines = text.split('\n').count() as u32;
        assert!(problems.iter().all(|it| it.file != name || it.line.is_some_and(|n| n <= lines)));
        assert_eq!(
            bundle.outline(name).map(|it| it.mermaid()).is_some(),
            bundle.files().count() > 0
        );
        let loaded = bundle.load(&CONNECTIONS).map(drop);
        assert_eq!(loaded.is_ok(), !problems.iter().any(|it| it.is_error()), "{loaded:?}\n{text}");
        loaded.is_ok()
    };
    let loaded = loads(text);
    if let Ok(document) = Document::parse(name, text) {
        let saved = document.canonical();
        assert_eq!(Document::parse(name, &saved).unwrap().canonical(), saved);
        assert!(loads(&saved) || !loaded, "{text}\nwas saved as\n{saved}");
    }
}

fn seeded() -> ProptestConfig {
    let usual = ProptestConfig::default();
    let rng_seed =
        if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { usual.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, max_shrink_iters: 0, ..usual }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_graph_with_damaged_values_loads_or_is_refused(
        example: Index,
        changes in prop::collection::vec(any::<[Index; 4]>(), 1..4),
    ) {
        let (name, mut graph) = example.get(&EXAMPLES).clone();
        changes.into_iter().for_each(|change| damage(&mut graph, change));
        assert_sound(&name, &format!("{graph:#}"));
    }

    #[test]
    fn a_graph_with_damaged_text_loads_or_is_refused(
        example: Index,
        place: Index,
        cut in 0..6_usize,
        put in r#"[\[\]{}":,\\ \r\n0-9e.a\-é😀\u{feff}]{0,3}"#,
    ) {
        let (name, graph) = example.get(&EXAMPLES);
        let mut text = format!("{graph:#}");
        let start = text.floor_char_boundary(place.index(text.len()));
        text.replace_range(start..text.floor_char_boundary(start + cut), &put);
        assert_sound(name, &text);
    }
}
