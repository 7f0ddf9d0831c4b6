use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::*;

#[test]
fn no_chunks_are_empty_text_or_an_error_and_one_chunk_is_unchanged() {
    assert_eq!(concat::<String>(vec![]).unwrap(), "");
    assert_eq!(concat::<u8>(vec![]).unwrap_err().kind(), ErrorKind::Merge);
    assert_eq!(concat(vec![vec![1, 2]]).unwrap(), [1, 2]);
}

#[test]
fn strings_join_scalars_keep_the_last_and_maps_join_by_key() {
    assert_eq!(concat(vec!["a".to_owned(), "b".into()]).unwrap(), "ab");
    assert_eq!(concat(vec![(), ()]).and(concat(vec![1.5, 0.0])).unwrap(), 0.0);
    assert!(!concat(vec![true, false]).unwrap());
    let chunks = vec![
        json!({ "t": "a", "n": 1, "in": { "t": "x" } }),
        json!({ "t": "b", "n": 2, "in": { "t": "y" } }),
    ];
    assert_eq!(concat(chunks).unwrap(), json!({ "t": "ab", "n": 2, "in": { "t": "xy" } }));
    assert!(
        concat(vec![json!({ "t": "a" }), json!({ "t": 1 })])
            .unwrap_err()
            .message()
            .contains("field `t`")
    );
}

#[test]
fn times_keep_the_last() {
    let times =
        [1, 2].map(|seconds| std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds));
    assert_eq!(concat(times.to_vec()).unwrap(), times[1]);
}

#[test]
fn records_join_field_by_field() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Draft {
        text: String,
        score: Option<u8>,
    }
    let draft = |text: &str, score| Draft { text: text.into(), score };
    assert_eq!(concat(vec![draft("a", Some(3)), draft("b", None)]).unwrap(), draft("ab", Some(3)));
}

#[test]
fn a_list_comes_in_one_chunk_unless_a_function_is_registered() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Rows(Vec<u8>);
    assert_eq!(concat(vec![Rows(vec![]), Rows(vec![1])]).unwrap(), Rows(vec![1]));
    assert!(concat(vec![Rows(vec![1]), Rows(vec![2])]).is_err());
    register_concat(|chunks: Vec<Rows>| {
        Ok(Rows(chunks.into_iter().flat_map(|rows| rows.0).collect()))
    });
    assert_eq!(concat(vec![Rows(vec![1]), Rows(vec![2])]).unwrap(), Rows(vec![1, 2]));
}

#[test]
fn an_address_keeps_any_name_apart_from_its_separators() {
    let address = Address::root().node("a/b#1 %2F", 2).part("@call/1");
    let expected =
        [Segment::Node { name: "a/b#1 %2F".into(), visit: 2 }, Segment::Part("@call/1".into())];
    assert_eq!(address.segments().collect::<Vec<_>>(), expected);
    assert!(address.parent().unwrap().contains(&address));
    assert!(!Address::root().node("a", 1).contains(&Address::root().node("a", 10)));
}
