//! The OpenAPI 3.1 document: the routes, with a typed one for starting each graph.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, json};
use superstep_core::Json;
use superstep_core::schema::{Schema, for_each_subschema};

use crate::Signature;

const SCHEMAS: &str = "#/components/schemas/";
const NOT_IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(super) fn document(graphs: &[Signature]) -> Json {
    let mut document = routes();
    let mut schemas = Components(common_schemas());
    for graph in graphs {
        let name = schemas.free_name(&graph.name);
        let input = schemas.add(&format!("{name}.Input"), &graph.input);
        let output = schemas.add(&format!("{name}.Output"), &graph.output);
        let typed = json!({ "type": "object", "properties": { "output": output } });
        schemas.0.insert(format!("{name}.Run"), json!({ "allOf": [reference("Run"), typed] }));
        let path = format!("/graphs/{}/runs", utf8_percent_encode(&graph.name, NOT_IN_SEGMENT));
        document["paths"][path] = json!({ "post": start(graph, &name, input) });
    }
    document["components"]["schemas"] = schemas.0.into();
    document
}

/// Named schemas. A graph's types are named after it, as two graphs may each have an `Order`.
struct Components(Map<String, Json>);

impl Components {
    fn free_name(&self, wanted: &str) -> String {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let mut name = wanted.replace(|c| !allowed(c), "_");
        while self.0.contains_key(&name) || self.0.contains_key(&format!("{name}.Run")) {
            name.push('_');
        }
        name
    }

    /// Adds a schema and the definitions inside it, and gives a reference to it.
    fn add(&mut self, name: &str, schema: &Schema) -> Json {
        let mut root = schema.json().clone();
        let definitions = root.as_object_mut().and_then(|root| root.shift_remove("$defs"));
        let (mut targets, mut added) = (Map::new(), vec![(name.to_owned(), root)]);
        self.0.insert(name.to_owned(), Json::Null);
        for (own, definition) in definitions.iter().filter_map(Json::as_object).flatten() {
            let shared = self.free_name(&format!("{name}.{own}"));
            self.0.insert(shared.clone(), Json::Null);
            let pointer = format!("#/$defs/{}", own.replace('~', "~0").replace('/', "~1"));
            targets.insert(pointer, json!(format!("{SCHEMAS}{shared}")));
            added.push((shared, definition.clone()));
        }
        for (name, mut schema) in added {
            for_each_subschema(&mut schema, &mut |part| {
                let target = part.get("$ref").and_then(Json::as_str).unwrap_or_default();
                let target = percent_encoding::percent_decode_str(target).decode_utf8_lossy();
                if let Some(moved) = targets.get(&*target).cloned() {
                    part.insert("$ref".into(), moved);
                }
            });
            self.0.insert(name, schema);
        }
        reference(name)
    }
}

fn reference(name: &str) -> Json {
    json!({ "$ref": format!("{SCHEMAS}{name}") })
}

fn content(description: &str, schema: Json) -> Json {
    json!({ "description": description, "content": { "application/json": { "schema": schema } } })
}

fn object(required: &[&str], properties: Json) -> Json {
    json!({ "type": "object", "required": required, "properties": properties })
}

fn list_of(name: &str) -> Json {
    json!({ "type": "array", "items": reference(name) })
}

fn parameter(place: &str, name: &str, description: &str, schema: Json) -> Json {
    let required = place == "path";
    json!({ "in": place, "name": name, "description": description, "required": required, "schema": schema })
}

fn wait() -> Json {
    let about = "Seconds to wait, up to 300, for the run to end or ask";
    parameter("query", "wait", about, json!({ "type": "integer", "minimum": 0 }))
}

fn operation(id: &str, summary: &str, parameters: Json, reply: Json) -> Json {
    let refusal = content("A refusal, or 503 if the store is failing", reference("Problem"));
    let responses = json!({ "200": reply, "default": refusal });
    json!({ "operationId": id, "summary": summary, "parameters": parameters, "responses": responses })
}

fn start(graph: &Signature, name: &str, input: Json) -> Json {
    let (run, text) = (reference(&format!("{name}.Run")), json!({ "type": "string" }));
    let once = "Requests with the same key start one run between them";
    let mut start = operation(
        &format!("start_{name}"),
        &format!("Start a run of {}", graph.name),
        json!([parameter("header", "Idempotency-Key", once, text.clone()), wait()]),
        content("The run that this key started before", run.clone()),
    );
    if let Some(description) = &graph.description {
        start["description"] = json!(description);
    }
    let required: &[&str] = if graph.input.accept(Json::Null).is_ok() { &[] } else { &["input"] };
    let body = object(required, json!({ "input": input, "thread": text }));
    start["requestBody"] = content("The input, and the thread that the run continues", body);
    start["requestBody"]["required"] = json!(true);
    start["responses"]["201"] = content("The new run", run);
    start
}

fn routes() -> Json {
    let (text, count) = (json!({ "type": "string" }), json!({ "type": "integer", "minimum": 0 }));
    let (id, run) = (parameter("path", "id", "The run", text.clone()), reference("Run"));
    let page = vec![
        parameter("query", "graph", "Only runs of this graph", text.clone()),
        parameter("query", "thread", "Only runs of this thread", text.clone()),
        parameter("query", "offset", "How many runs to pass over", count.clone()),
        parameter("query", "limit", "The most runs: 100 unless given, up to 1,000", count.clone()),
    ];
    let statuses =
        json!({ "type": "string", "enum": ["running", "waiting", "failed", "completed"] });
    let status = parameter("query", "status", "`running` includes queued runs", statuses);

    let alive = content("It takes work", object(&["status"], json!({ "status": text })));
    let mut health = operation("health", "Whether the server is up", json!([]), alive);
    health["security"] = json!([]);
    let graphs = content("The graphs", object(&["graphs"], json!({ "graphs": list_of("Graph") })));
    let runs = object(&["runs", "total"], json!({ "runs": list_of("Run"), "total": count }));
    let waiting = json!({ "interrupts": list_of("Interrupt"), "waiting_runs": count });
    let events = json!({
        "description": "Journal entries and chunks, then `status` with the run once it ends or asks",
        "content": { "text/event-stream": { "schema": text } },
    });
    let last = parameter("header", "Last-Event-ID", "The last event received", text);
    let mut resume = operation(
        "resume_run",
        "Answer a run's interrupts, or continue a failed or paused run",
        json!([id, wait()]),
        content("The run", run.clone()),
    );
    let answers = json!({ "answers": { "type": "object", "additionalProperties": true } });
    resume["requestBody"] = content("Answers, by interrupt id", object(&[], answers));
    let ended = content("The run, which is cancelled", run.clone());
    let mut cancel = operation("cancel_run", "Cancel a run for good", json!([id]), ended);
    cancel["responses"]["202"] = content("The run, which has yet to stop", run.clone());

    json!({
        "openapi": "3.1.0",
        "info": { "title": "Superstep", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": {
            "/health": { "get": health },
            "/graphs": { "get": operation("list_graphs", "List the graphs", json!([]), graphs) },
            "/runs": { "get": operation(
                "list_runs", "List runs, newest first",
                json!([page.clone(), vec![status]].concat()), content("The runs", runs),
            ) },
            "/runs/{id}": { "get": operation(
                "get_run", "How a run stands", json!([id, wait()]), content("The run", run),
            ) },
            "/runs/{id}/events": { "get": operation(
                "follow_run", "Follow a run", json!([id, last]), events,
            ) },
            "/runs/{id}/resume": { "post": resume },
            "/runs/{id}/cancel": { "post": cancel },
            "/interrupts": { "get": operation(
                "list_interrupts", "List what runs are waiting for", json!(page),
                content("The interrupts", object(&["interrupts", "waiting_runs"], waiting)),
            ) },
        },
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    })
}

fn common_schemas() -> Map<String, Json> {
    let (text, maybe_text) = (json!({ "type": "string" }), json!({ "type": ["string", "null"] }));
    let time = json!({ "type": "integer", "description": "Microseconds since the Unix epoch" });
    let statuses = ["queued", "running", "waiting", "paused", "failed", "cancelled", "completed"];
    let outcome = json!({ "type": "string", "enum": ["done", "unknown"] });
    let effect = object(
        &["node", "key", "outcome"],
        json!({ "node": text, "key": text, "outcome": outcome }),
    );
    let run = json!({
        "status": { "type": "string", "enum": statuses },
        "run_id": text, "graph": text, "thread": text, "started_at": time, "updated_at": time,
        "output": {}, "error": reference("Error"), "interrupts": list_of("Interrupt"),
        "effects": { "type": "array", "items": effect },
    });
    let interrupt = json!({
        "id": text, "node": text, "reason": text, "info": {},
        "schema": { "description": "The JSON Schema that an answer must fit" },
        "run_id": text, "graph": text,
    });
    let graph = json!({ "name": text, "description": maybe_text, "input": {}, "output": {} });
    let error = json!({ "kind": text, "node": maybe_text, "message": text });
    let schemas = [
        ("Run", object(&["status", "run_id", "graph", "started_at", "updated_at"], run)),
        ("Interrupt", object(&["id", "node", "reason", "info"], interrupt)),
        ("Graph", object(&["name", "input", "output"], graph)),
        ("Error", object(&["kind", "message"], error)),
        ("Problem", object(&["error"], json!({ "error": reference("Error") }))),
    ];
    schemas.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect()
}
