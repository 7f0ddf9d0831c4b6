//! Who is let in. It is decided from the headers, before any of the body is read.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::problem::{Problem, Reply};

pub(super) const HEALTH: &str = "/health";

pub(super) struct Guard {
    /// Hashes compare in constant time.
    token: blake3::Hash,
    hosts: Vec<String>,
}

impl Guard {
    pub(super) fn new(token: &str, hosts: &[String]) -> Self {
        let name = |host: &String| host.parse::<Authority>().map(|it| it.host().to_owned()).ok();
        let hosts = hosts.iter().filter_map(name).chain(["localhost".to_owned()]).collect();
        Self { token: blake3::hash(token.as_bytes()), hosts }
    }

    /// A web page can point a name of its own at this machine, but not an IP address.
    fn knows(&self, host: &str) -> bool {
        host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host();
            name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || self.hosts.iter().any(|known| known.eq_ignore_ascii_case(name))
        })
    }

    fn check(&self, request: &Request) -> Reply<()> {
        let header = |name: HeaderName| {
            request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
        };
        let host = header(HOST).or(request.uri().authority().map(Authority::as_str));
        let Some(host) = host.filter(|host| self.knows(host)) else {
            let why = "this server does not go by the name in `Host`; start it with --allow-host";
            return Err(Problem::new(StatusCode::FORBIDDEN, why));
        };
        let is_own = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, site)| site.eq_ignore_ascii_case(host))
        };
        if !header(ORIGIN).is_none_or(is_own) {
            let why = "a web page of another origin may not call this server";
            return Err(Problem::new(StatusCode::FORBIDDEN, why));
        }
        let given = header(AUTHORIZATION).and_then(|value| value.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let why = match given {
            _ if request.uri().path() == HEALTH => return Ok(()),
            Some((_, token)) if blake3::hash(token.trim().as_bytes()) == self.token => {
                return Ok(());
            }
            Some(_) => "this is not the server's token",
            None => "give the server's token as `Authorization: Bearer TOKEN`",
        };
        Err(Problem::new(StatusCode::UNAUTHORIZED, why))
    }
}

pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    guard.check(&request)?;
    Ok(next.run(request).await)
}
