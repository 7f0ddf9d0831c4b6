//! The fields of each kind of connection, as JSON Schema for an editor to draw.

use serde::Serialize;
use serde_json::json;
use superstep_core::Json;

use super::provider::SCRIPTED;
use super::{ConnectionKind, Provider};

/// How to fill in one kind of connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ConnectionForm {
    /// A provider's name, or `http`, `database`, `mcp-command` or `mcp-url`.
    pub id: &'static str,
    /// The section that it is saved in.
    pub kind: ConnectionKind,
    /// What to call it in a menu.
    pub label: &'static str,
    /// Its fields. `x-editor` names a special control, and `x-advanced` marks a field few need.
    pub schema: Json,
    /// The settings that a new one starts from.
    pub template: Json,
}

/// A form for every kind of connection.
pub fn connection_forms() -> Vec<ConnectionForm> {
    let others = [scripted(), http(), database(), mcp_command(), mcp_url()];
    Provider::ALL.into_iter().map(model).chain(others).collect()
}

impl ConnectionForm {
    /// The form that edits these settings.
    pub fn of(kind: ConnectionKind, settings: &Json) -> Self {
        let provider = Provider::ALL.into_iter().find(|it| settings["provider"] == it.name());
        match kind {
            ConnectionKind::Model => provider.map_or_else(scripted, model),
            ConnectionKind::Http => http(),
            ConnectionKind::Database => database(),
            ConnectionKind::Mcp if settings.get("url").is_some() => mcp_url(),
            ConnectionKind::Mcp => mcp_command(),
        }
    }

    /// The fields that `template` has are the required ones.
    fn new(
        (id, kind, label): (&'static str, ConnectionKind, &'static str),
        template: Json,
        fields: Json,
    ) -> Self {
        let required = Vec::from_iter(template.as_object().into_iter().flatten().map(|it| it.0));
        let schema = json!({ "type": "object", "properties": fields, "required": required });
        Self { id, kind, label, schema, template }
    }
}

fn model(provider: Provider) -> ConnectionForm {
    let key = match provider.key_variable() {
        Some(variable) => format!("Where the key is kept. With no base URL, {variable} is used."),
        None => "Where the key is kept, if the server wants one.".into(),
    };
    let mut fields = json!({
        "provider": { "type": "string", "const": provider.name() },
        "base_url": text(&format!("The server, if not {}.", provider.home())),
        "api_key": secret(&key),
        "model": { "type": "string", "description": "The model's name at the server.", "x-editor": "served-model" },
        "max_tokens": count(1, "The most tokens in a reply."),
        "timeout_ms": count(1, "How long the server may stay silent; ten minutes if left out."),
        "retries": count(0, "How often to retry a passing failure; twice if left out."),
        "schema_with_tools": flag("Enforce an output schema while tools are on offer, rather than describe it."),
        "extra": free("object", "More fields for the body of each chat request."),
    });
    let label = match provider {
        Provider::OpenAi => "OpenAI or compatible",
        Provider::Anthropic => "Anthropic",
        Provider::Gemini => "Gemini",
        Provider::Ollama => {
            fields["num_ctx"] = count(1, "The context window in tokens; 8192 if left out.");
            "Ollama"
        }
        Provider::OpenAiResponses => {
            fields["server_tools"] =
                free("array", r#"The provider's own tools, such as {"type": "web_search"}."#);
            fields["mcp_servers"] = free(
                "object",
                "MCP servers for the provider to call, by label: url, authorization, allowed_tools, approval.",
            );
            "OpenAI Responses"
        }
    };
    let template = json!({ "provider": provider.name(), "model": "" });
    ConnectionForm::new((provider.name(), ConnectionKind::Model, label), template, fields)
}

fn scripted() -> ConnectionForm {
    let code = |editor: &str, help: &str| json!({ "type": "string", "description": help, "x-editor": editor });
    let rule = json!({
        "match": text("A regular expression that the last user message must match."),
        "when": code("expression", "A condition that must hold."),
        "say": code("template", "The reply's text."),
        "call": {
            "type": "object",
            "description": "The tools to call, each with an expression for its arguments.",
            "additionalProperties": { "type": "string", "x-editor": "expression" },
        },
        "output": code("expression", "A structured reply, in place of `say` and `call`."),
    });
    ConnectionForm::new(
        (SCRIPTED, ConnectionKind::Model, "Scripted stand-in"),
        json!({ "provider": SCRIPTED, "rules": [{ "say": "You wrote: {{ prompt }}" }] }),
        json!({
            "provider": { "type": "string", "const": SCRIPTED },
            "rules": { "type": "array", "description": "The first rule that applies gives the reply.", "items": { "type": "object", "properties": rule } },
            "delay_ms": count(0, "The pause before each word."),
        }),
    )
}

fn http() -> ConnectionForm {
    ConnectionForm::new(
        ("http", ConnectionKind::Http, "HTTP service"),
        json!({ "base_url": "" }),
        json!({
            "base_url": text("Every request stays under this URL."),
            "headers": texts_or_secrets("Sent with every request."),
        }),
    )
}

fn database() -> ConnectionForm {
    ConnectionForm::new(
        ("database", ConnectionKind::Database, "SQLite database"),
        json!({ "path": "" }),
        json!({
            "path": text("The database file, from the workspace's folder."),
            "seed": text("An SQL script that creates it on first use."),
        }),
    )
}

fn mcp_command() -> ConnectionForm {
    ConnectionForm::new(
        ("mcp-command", ConnectionKind::Mcp, "MCP server (command)"),
        json!({ "command": "" }),
        json!({
            "command": text("The program to start."),
            "args": { "type": "array", "items": { "type": "string" }, "description": "Its arguments, one each." },
            "env": texts_or_secrets("Its environment variables."),
            "cwd": text("Where it runs, from the workspace's folder."),
            "parallel": parallel(),
        }),
    )
}

fn mcp_url() -> ConnectionForm {
    ConnectionForm::new(
        ("mcp-url", ConnectionKind::Mcp, "MCP server (URL)"),
        json!({ "url": "" }),
        json!({
            "url": text("Its Streamable HTTP endpoint."),
            "headers": texts_or_secrets("Sent with every request."),
            "parallel": parallel(),
        }),
    )
}

fn parallel() -> Json {
    flag("Let calls to this server overlap.")
}

fn text(help: &str) -> Json {
    json!({ "type": "string", "description": help })
}

fn secret(help: &str) -> Json {
    json!({ "type": "object", "description": help, "x-editor": "secret" })
}

fn texts_or_secrets(help: &str) -> Json {
    let value = json!({ "x-editor": "text-or-secret" });
    json!({ "type": "object", "description": help, "additionalProperties": value })
}

fn count(minimum: u32, help: &str) -> Json {
    json!({ "type": "integer", "minimum": minimum, "description": help, "x-advanced": true })
}

fn flag(help: &str) -> Json {
    json!({ "type": "boolean", "description": help, "x-advanced": true })
}

fn free(kind: &str, help: &str) -> Json {
    json!({ "type": kind, "description": help, "x-editor": "json", "x-advanced": true })
}
