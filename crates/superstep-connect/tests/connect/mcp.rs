use std::time::Duration;

use serde_json::json;
use superstep_agent::Tools;
use superstep_connect::{Connections, Mcp, McpTools};
use superstep_core::{ErrorKind, Json, Message, Reason, ToolCall};
use superstep_graph::{IntoNode, Resume};

use crate::mcp_server::{Age, SECRET, Shop, running};
use crate::{Run, assert_fails_with, eventually, is_unknown};

pub(crate) fn tools_of(shop: &Shop, settings: McpTools) -> Run {
    let tools = settings.add_to(Tools::default().errors_to_model(), &shop.connections);
    Run::of(tools.unwrap().into_node().erased())
}

pub(crate) fn calling(calls: &[(&str, Json)]) -> Json {
    let call = |((name, arguments), id): (&(&str, Json), u32)| {
        ToolCall::new(id.to_string(), *name, arguments.to_string())
    };
    json!(Message::calling(calls.iter().zip(0..).map(call)))
}

#[tokio::test]
async fn results_are_text_fields_or_media() {
    for age in [Age::Older, Age::Newer] {
        for shop in Shop::both(age).await {
            assert_eq!(shop.run("pay").output(Json::Null).await.unwrap(), "paid\nthanks");
            let price = shop.run_with(Mcp::new("shop", "price").arguments("{'item': input}"));
            let expected = json!({ "cents": 9_007_199_254_740_993_u64, "for": { "item": "mug" } });
            assert_eq!(price.output("mug".into()).await.unwrap(), expected);
            let media = json!([{ "media_type": "image/png", "source": { "base64": "AAAA" } }]);
            let photo = shop.run("photo").output(Json::Null).await.unwrap();
            assert_eq!(photo, json!({ "text": "A mug", "media": media }));
            assert_fails_with(shop.run("fail").output(Json::Null).await, "no stock for [secret]");
            assert_fails_with(shop.run("prise").output(Json::Null).await, "`price`");
            assert_fails_with(shop.run("pay").output(7.into()).await, "must be an object");
        }
    }
}

#[tokio::test]
async fn it_starts_when_needed_and_once_with_only_its_own_variables() {
    let shop = Shop::stdio(Age::Newer);
    assert_eq!(Mcp::new("shop", "env").problems(&shop.connections), []);
    let (run, _tools) = (shop.run("env"), tools_of(&shop, McpTools::new("shop")));
    assert_eq!(shop.count("started"), 0);

    let reloaded = Connections::find(shop.folder.path()).unwrap().mcp("shop").unwrap();
    let (env, tools) = tokio::join!(run.output(Json::Null), reloaded.tools());
    let (env, tools) = (env.unwrap(), tools.unwrap());
    assert_eq!(shop.count("started"), 1);
    assert_eq!((&*tools[0].name, tools[0].read_only, tools[5].read_only), ("env", true, false));
    assert_eq!((&env["SHOP_TOKEN"], &env["SHOP_AGE"]), (&json!("[secret]"), &json!("Newer")));
    assert!(env["PATH"].is_string() && env["CARGO_MANIFEST_DIR"].is_null(), "{env}");

    shop.stop().await;
    eventually(|| !shop.is_running()).await;
}

#[tokio::test]
#[ignore = "the program that a test kills"]
async fn host() {
    let Ok(folder) = std::env::var("SHOP_FOLDER") else { return };
    Connections::find(folder).unwrap().mcp("shop").unwrap().tools().await.unwrap();
    tokio::time::sleep(Duration::from_secs(120)).await;
}

#[tokio::test]
async fn the_server_ends_when_we_are_killed() {
    let shop = Shop::stdio(Age::Newer);
    let mut host = tokio::process::Command::new(std::env::current_exe().unwrap());
    host.args(running("mcp::host")).env("SHOP_FOLDER", shop.folder.path());
    let mut host = host.stdout(std::process::Stdio::null()).kill_on_drop(true).spawn().unwrap();
    eventually(|| shop.count("started") > 0).await;
    assert!(shop.is_running());
    host.kill().await.unwrap();
    eventually(|| !shop.is_running()).await;
}

#[tokio::test]
async fn a_crash_in_a_write_is_an_unknown_outcome_and_the_server_is_started_again() {
    let shop = Shop::stdio(Age::Newer);
    let run = shop.run("crash");
    let outcome = run.call().invoke(Json::Null).await;
    assert!(is_unknown(&outcome));
    let waiting = outcome.unwrap().interrupts()[0].clone();
    let error = waiting.info["error"].as_str().unwrap();
    assert!(error.contains("fatal: bad token [secret]") && !error.contains(SECRET), "{error}");

    let supply =
        Resume::new().answer(waiting.id, json!({ "action": "supply", "result": { "id": 7 } }));
    assert_eq!(run.call().resume(supply).await.unwrap().completed().unwrap(), json!({ "id": 7 }));
    assert_eq!(shop.run("pay").output(Json::Null).await.unwrap(), "paid\nthanks");
    assert_eq!((shop.count("crash"), shop.count("started")), (1, 2));
}

#[tokio::test]
async fn only_a_refusal_is_a_definite_failure() {
    for shop in Shop::both(Age::Newer).await {
        assert_fails_with(shop.run("refuse").output(Json::Null).await, "no such order");
        assert!(is_unknown(&shop.run("break").call().invoke(Json::Null).await));
        let hang = Mcp::new("shop", "hang").timeout(Duration::from_millis(100));
        assert!(is_unknown(&shop.run_with(hang.clone()).call().invoke(Json::Null).await));
        let harmless = shop.run_with(hang.effect(superstep_graph::Effect::None));
        assert_eq!(harmless.output(Json::Null).await.unwrap_err().kind(), ErrorKind::Timeout);
    }
    let shop = Shop::http(Age::Newer).await;
    let status = |code| std::fs::write(shop.folder.path().join("status"), code).unwrap();
    status("401");
    assert_fails_with(shop.run("pay").output(Json::Null).await, "401 Unauthorized: [secret]");
    status("502");
    assert!(is_unknown(&shop.run("pay").call().invoke(Json::Null).await));
}

#[tokio::test]
async fn a_missing_server_says_what_to_do_and_the_run_resumes() {
    // Bound, so that nobody else gets the port, and not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let closed = socket.local_addr().unwrap();
    let absent = json!({ "KEY": { "env": "SUPERSTEP_ABSENT" } });
    let working = Shop::stdio(Age::Newer);
    for (entry, expected) in [
        (json!({ "command": "./absent" }), "`./absent` cannot be started in"),
        (
            json!({ "command": "sh", "args": ["-c", "echo no config >&2"] }),
            "it last wrote: no config",
        ),
        (json!({ "command": "sh", "env": absent }), "SUPERSTEP_ABSENT is not set"),
        (json!({ "url": format!("http://{closed}/mcp") }), "cannot connect"),
    ] {
        let broken = Shop::with(tempfile::tempdir().unwrap(), &entry);
        let run = broken.run("pay");
        let error = run.output(Json::Null).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Connection);
        assert!(
            error.message().contains(expected) && error.message().contains("resume"),
            "{error}"
        );

        let mended = Run { store: run.store, ..working.run("pay") };
        let outcome = mended.call().resume(Resume::new()).await;
        assert_eq!(outcome.unwrap().completed().unwrap(), "paid\nthanks");
    }
}

#[tokio::test]
async fn a_model_gets_the_allowed_tools_their_errors_and_their_images() {
    let shop = Shop::stdio(Age::Older);
    let settings = McpTools::new("shop").only(["fail", "photo", "pay"]).approval_for(["pay"]);
    let run = tools_of(&shop, settings.prefix("shop_"));
    let calls = ["shop_fail", "shop_photo", "shop_crash", "shop_pay"].map(|name| (name, json!({})));
    let waiting = run.call().invoke(calling(&calls)).await.unwrap().interrupts()[0].clone();
    assert_eq!((waiting.reason, shop.count("pay")), (Reason::Approval, 0));

    let approve = Resume::new().answer(waiting.id, json!({ "action": "approve" }));
    let results = run.call().resume(approve).await.unwrap().completed().unwrap();
    assert_eq!(results[0]["content"], "Error: no stock for [secret]");
    assert_eq!(results[1]["parts"][0]["media_type"], "image/png");
    assert!(results[2]["content"].as_str().unwrap().contains("there is no tool `shop_crash`"));
    assert_eq!((&results[3]["content"], shop.count("pay")), (&json!("paid\nthanks"), 1));

    let misspelt = tools_of(&shop, McpTools::new("shop").approval_for(["pya"]));
    assert_fails_with(misspelt.output(calling(&[("pay", json!({}))])).await, "has no tool `pya`");
    assert_eq!(shop.count("pay"), 1);
}

#[test]
fn a_wrong_entry_is_refused_without_quoting_a_key() {
    for (entry, expected) in [
        (json!({}), "either a `command`"),
        (json!({ "command": "a", "url": "http://127.0.0.1/" }), "either a `command`"),
        (json!({ "comand": "a" }), "`command`"),
        (
            json!({ "command": "a", "env": { "API_KEY": "hunter2" } }),
            "`API_KEY`: a secret is a reference",
        ),
        (json!({ "url": "http://127.0.0.1/?api_key=hunter2" }), "seems to hold a key"),
        (json!({ "url": "ws://127.0.0.1/" }), "http://"),
    ] {
        let text = json!({ "mcp": { "shop": entry } }).to_string();
        let error = Connections::parse(&text, "superstep.json").unwrap_err().to_string();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
}
