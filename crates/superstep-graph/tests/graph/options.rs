use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

struct Suffix(&'static str);

fn reader() -> NodeDef<String, String> {
    try_map(|text: String, ctx| {
        Ok(ctx.options::<Suffix>().fold(text + "|", |text, suffix| text + suffix.0))
    })
    .accepts::<Suffix>()
}

fn nested() -> Runnable<String, String> {
    row([
        ("a", reader()),
        ("sub", node(row([("n", reader()), ("m", reader())]))),
        ("deaf", tag("")),
    ])
    .compile()
    .unwrap()
}

async fn run(call: Call<String, String>) -> Result<String> {
    call.invoke(String::new()).await?.completed()
}

#[tokio::test]
async fn an_option_reaches_every_node_that_reads_its_type_in_order() {
    assert_eq!(
        run(nested().call().option(Suffix("1")).option(7u8).option(Suffix("2"))).await.unwrap(),
        "|12|12|12"
    );
}

#[tokio::test]
async fn a_path_narrows_an_option_to_a_node_or_a_subgraph() {
    assert_eq!(
        run(nested().call().option_at("sub/m", Suffix("m")).option_at("sub", Suffix("s")))
            .await
            .unwrap(),
        "||s|ms"
    );
}

#[tokio::test]
async fn an_option_with_a_bad_path_or_type_is_refused() {
    for path in ["nope", "", "a/inner", "deaf"] {
        assert_eq!(
            failure(run(nested().call().option_at(path, Suffix(""))).await).kind(),
            ErrorKind::Refused,
            "{path}"
        );
    }
}

#[tokio::test]
async fn options_are_not_stored_with_the_run() {
    let run = Stored::of(&row([("asks", question()), ("a", reader())]));
    let asked = waiting(run.call().option(Suffix("first")).invoke(String::new()).await);
    let outcome = run.call().option(Suffix("second")).resume(answer(&asked[0], json!(""))).await;
    assert_eq!(outcome.unwrap().completed().unwrap(), "|second");
}
