//! The `http` node.

mod send;

use std::time::Duration;

use http::{HeaderName, HeaderValue};
use superstep_core::schema::{Schema, did_you_mean};
use superstep_core::{Data, Error, ErrorKind, Json, Result};
use superstep_graph::{Effect, NodeDef};

use crate::address::web_url;
use crate::connections::Service;
use crate::effect::{Connector, DEFAULT_TIMEOUT, effect_node};
use crate::problem::Problems;
use crate::{Connections, Expr, FieldProblem, Scope, Template, UrlTemplate};
use send::Request;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// The settings of a node that sends one HTTP request and outputs the JSON or text reply.
///
/// ```
/// # use superstep_connect::{Connections, Http};
/// # use superstep_core::Json;
/// let ship = Http::post("https://shop.example/orders/{{ input.id }}/shipments")
///     .body("{'address': input.address}")
///     .node::<Json, Json>(&Connections::default())?;
/// # Ok::<(), superstep_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Http {
    method: String,
    url: String,
    connection: Option<String>,
    headers: Vec<(String, String)>,
    body: Option<String>,
    effect: Option<Effect>,
    supplied: Schema,
    timeout: Duration,
}

impl Http {
    /// A request to `url`, which is a [`UrlTemplate`].
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self {
            method: method.to_ascii_uppercase(),
            url: url.into(),
            connection: None,
            headers: Vec::new(),
            body: None,
            effect: None,
            supplied: Schema::any(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// A GET request.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// A POST request.
    pub fn post(url: impl Into<String>) -> Self {
        Self::new("POST", url)
    }

    /// Sends it under this connection's base URL, with its headers.
    pub fn connection(self, name: impl Into<String>) -> Self {
        Self { connection: Some(name.into()), ..self }
    }

    /// Adds a header, whose value is a [`Template`].
    pub fn header(mut self, name: impl Into<String>, template: impl Into<String>) -> Self {
        self.headers.push((name.into(), template.into()));
        self
    }

    /// Sends the value of an [`Expr`] as JSON.
    pub fn body(self, expression: impl Into<String>) -> Self {
        Self { body: Some(expression.into()), ..self }
    }

    /// Says what repeating the request would do, in place of [`default_effect`](Self::default_effect).
    pub fn effect(self, effect: Effect) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// Limits the whole exchange, in place of 60 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// What a result must fit when a person supplies it after an unknown outcome.
    pub fn output_schema(self, schema: Schema) -> Self {
        Self { supplied: schema, ..self }
    }

    /// No effect for GET and HEAD, else [`Effect::Once`].
    pub fn default_effect(&self) -> Effect {
        if matches!(&*self.method, "GET" | "HEAD") { Effect::None } else { Effect::Once }
    }

    /// Every mistake in these settings. Nothing is sent.
    pub fn problems(&self, connections: &Connections) -> Vec<FieldProblem> {
        self.compile(connections).err().unwrap_or_default().0
    }

    /// The node.
    pub fn node<I: Data, O: Data>(&self, connections: &Connections) -> Result<NodeDef<I, O>> {
        let effect = self.effect.unwrap_or(self.default_effect());
        Ok(effect_node(self.compile(connections)?, effect, self.supplied.clone()))
    }

    fn compile(&self, connections: &Connections) -> Result<Call, Problems> {
        let mut problems = Problems::default();
        let method = &self.method;
        if !METHODS.contains(&&**method) {
            problems.add(
                "method",
                format!("`{method}` is not an HTTP method{}", did_you_mean(method, METHODS)),
            );
        }
        let service = (self.connection.as_ref())
            .and_then(|name| problems.check("connection", connections.service(name)));
        let url = problems.check("url", UrlTemplate::new(&self.url));
        let is_absolute =
            ["http://", "https://"].iter().any(|it| self.url.to_lowercase().starts_with(it));
        if is_absolute && self.connection.is_some() {
            problems.add("url", "with a connection, this is a path under its `base_url`");
        } else if !is_absolute && self.connection.is_none() && !self.url.contains('{') {
            problems.add("url", "start it with http:// or https://, or name a `connection`");
        }
        let mut headers = Vec::new();
        for (name, template) in &self.headers {
            let field = format!("headers.{name}");
            problems.check(&field, HeaderName::try_from(name));
            headers.extend(
                problems.check(&field, Template::new(template)).map(|it| (name.clone(), it)),
            );
        }
        let body = self.body.as_ref().and_then(|body| problems.check("body", Expr::new(body)));
        let method = method.clone();
        problems.or(url.map(|url| Call {
            method,
            url,
            service,
            headers,
            body,
            timeout: self.timeout,
        }))
    }
}

struct Call {
    method: String,
    url: UrlTemplate,
    service: Option<Service>,
    headers: Vec<(String, Template)>,
    body: Option<Expr>,
    timeout: Duration,
}

impl Connector for Call {
    const KIND: &str = "http";
    type Request = Request;

    async fn send(&self, request: Request, key: &str) -> Result<Json> {
        request.send(self.service.as_ref(), key, self.timeout).await
    }

    fn render(&self, scope: &Scope) -> Result<Request> {
        let refuse = |message| Error::new(ErrorKind::Http, message);
        let text = self.url.render(scope)?;
        let url = match &self.service {
            Some(service) => service.base_url.join(&text),
            None if self.url.source().starts_with("{{") => web_url(&text).map_err(|why| {
                format!(
                    "{why}; values are percent-encoded, so write `| safe` after one that is a URL"
                )
            }),
            None => web_url(&text),
        };
        let url = url.map_err(|why| refuse(format!("`url`: {why}")))?;
        let header = |(name, template): &(String, Template)| {
            let value = template.render(scope)?;
            match HeaderValue::from_bytes(value.as_bytes()) {
                Ok(_) => Ok((name.clone(), value)),
                Err(_) => Err(refuse(format!(
                    "the header `{name}` cannot hold a line break or control character"
                ))),
            }
        };
        Ok(Request {
            method: self.method.clone(),
            url: url.into(),
            headers: self.headers.iter().map(header).collect::<Result<_>>()?,
            body: self.body.as_ref().map(|body| body.eval(scope)).transpose()?,
        })
    }
}
