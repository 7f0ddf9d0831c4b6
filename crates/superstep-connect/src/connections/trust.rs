//! What running a workspace would start, reveal and touch, for a person to agree to first.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use url::Url;

use super::model::ModelEntry;
use super::{Connections, Headers, Model};
use crate::Secret;
use crate::mcp_entry::{McpEntry, McpTransport, Variable};

/// Everything outside the workspace's graphs that its connections reach.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Trust {
    /// The programs that it starts.
    pub commands: Vec<TrustedCommand>,
    /// Where each secret goes.
    pub secrets: Vec<SecretUse>,
    /// The origins that it sends requests to, with or without a secret.
    pub hosts: BTreeSet<String>,
    /// The database files that it reads and writes. Links and `..` are left as written, since
    /// only the file system can say where they lead.
    pub databases: BTreeSet<PathBuf>,
    /// Changes when any of these does, but not with connections' names, order or other settings.
    pub fingerprint: String,
}

/// A program that a workspace starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TrustedCommand {
    /// The connection that starts it.
    pub connection: String,
    /// Its variables, name and arguments on one line, with anything invisible escaped.
    pub command: String,
    /// Where it runs.
    pub folder: PathBuf,
}

/// A secret and one place that it is sent to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SecretUse {
    /// The connection that sends it.
    pub connection: String,
    /// Its reference, such as `env OPENAI_API_KEY`.
    pub secret: String,
    /// An origin, such as `https://api.openai.com`, or a command line.
    pub destination: String,
}

impl Connections {
    /// What these connections would start, reveal and touch. Working it out does none of that.
    pub fn trust(&self) -> Trust {
        let mut trust = Trust::default();
        for (name, entry) in &self.content.models {
            if let ModelEntry::Served(model) = entry {
                trust.add_model(name, model);
            }
        }
        for (name, service) in &self.content.http {
            trust.add_host(name, service.base_url.as_str(), service.headers.secrets());
        }
        for (name, entry) in &self.content.mcp {
            trust.add_mcp(name, entry, self.folder());
        }
        let databases = self.content.databases.values();
        trust.databases = databases.map(|it| self.folder().join(&it.path)).collect();
        trust.fingerprint = trust.digest();
        trust
    }
}

impl Trust {
    /// Whether there is nothing to agree to.
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.hosts.is_empty() && self.databases.is_empty()
    }

    fn add_model(&mut self, name: &str, model: &Model) {
        self.add_host(name, model.server(), &model.key());
        for server in model.mcp_servers.values() {
            // The provider holds the token on its way to the MCP server.
            self.add_host(name, model.server(), &server.authorization);
            self.add_host(name, server.url.as_str(), &server.authorization);
        }
    }

    fn add_mcp(&mut self, name: &str, entry: &McpEntry, folder: &Path) {
        match &entry.transport {
            McpTransport::Http { url, headers } => {
                self.add_host(name, url.as_str(), Headers::secrets(headers));
            }
            McpTransport::Stdio { command, args, env, cwd } => {
                let variables = env.iter().map(|(variable, value)| match value {
                    Variable::Plain(text) => format!("{}={}", word(variable), word(text)),
                    Variable::Secret(secret) => {
                        let prefix = Some(secret.prefix_text()).filter(|it| !it.is_empty());
                        let prefix = prefix.map(word).unwrap_or_default();
                        format!("{}={prefix}<{secret}>", word(variable))
                    }
                });
                let mut words = Vec::from_iter(variables);
                words.sort();
                words.extend([command].into_iter().chain(args).map(|it| word(it)));
                let command = words.join(" ");
                self.add_secrets(name, &command, entry.secrets());
                let folder = cwd.as_ref().map_or(folder.into(), |cwd| folder.join(cwd));
                self.commands.push(TrustedCommand { connection: name.into(), command, folder });
            }
        }
    }

    fn add_host<'a>(
        &mut self,
        name: &str,
        url: &str,
        secrets: impl IntoIterator<Item = &'a Secret>,
    ) {
        let origin = Url::parse(url).map_or(url.into(), |url| url.origin().ascii_serialization());
        self.add_secrets(name, &origin, secrets);
        self.hosts.insert(origin);
    }

    fn add_secrets<'a>(
        &mut self,
        name: &str,
        destination: &str,
        secrets: impl IntoIterator<Item = &'a Secret>,
    ) {
        self.secrets.extend(secrets.into_iter().map(|secret| SecretUse {
            connection: name.into(),
            secret: secret.to_string(),
            destination: destination.into(),
        }));
    }

    fn digest(&self) -> String {
        let commands = self.commands.iter().map(|it| (&it.command, it.folder.to_string_lossy()));
        let secrets = self.secrets.iter().map(|it| (&it.secret, &it.destination));
        let databases = Vec::from_iter(self.databases.iter().map(|it| it.to_string_lossy()));
        let (commands, secrets) = (BTreeSet::from_iter(commands), BTreeSet::from_iter(secrets));
        let facts = serde_json::json!([commands, secrets, self.hosts, databases]);
        blake3::hash(facts.to_string().as_bytes()).to_string()
    }
}

/// Quoted unless it is plain, so that no two commands look alike.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@,+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) { text.into() } else { format!("{text:?}") }
}
