//! What a workspace reaches outside itself, and whether the user has agreed to that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::Connections;
use superstep_file::{Bundle, Use, UseKind};

use crate::{Failure, Home, Workspace};

/// One way of reaching outside a workspace. An agreement is to exactly these values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Access {
    /// Starts a program.
    Command {
        /// Its command line, with the variables that are set for it.
        command: String,
        /// Where it starts.
        folder: String,
    },
    /// Hands a secret over.
    Secret {
        /// Where the secret is kept, such as `env OPENAI_API_KEY`.
        secret: String,
        /// The host or the command that gets it.
        destination: String,
    },
    /// Sends requests to a host.
    Host {
        /// Its scheme, name and port.
        host: String,
    },
    /// Sends requests to a host that is only known during a run.
    AnyHost {
        /// The URL's template.
        url: String,
    },
    /// Reads or writes a file elsewhere.
    File {
        /// Its full path, with links followed.
        path: String,
    },
    /// Uses the connections and files of another folder.
    Folder {
        /// Its full path.
        path: String,
    },
}

/// All that a request would reach, for the user to agree to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Consent {
    /// The workspace that the agreement is for.
    pub folder: String,
    /// What the user has yet to agree to.
    pub new: Vec<Access>,
    /// What they have agreed to before.
    pub known: Vec<Access>,
}

/// Turns down whatever reaches further than the user has allowed the open workspace to.
#[derive(Clone)]
pub struct Gate {
    home: Home,
    workspace: Workspace,
}

impl Gate {
    pub(crate) fn new(home: Home, workspace: Workspace) -> Self {
        Self { home, workspace }
    }

    /// Pass the very values that will be used, so that no file can change in between.
    pub(crate) fn admit(
        &self,
        connections: &Connections,
        graphs: Option<&Bundle>,
    ) -> Result<(), Failure> {
        let of_graphs = graphs.into_iter().flat_map(Bundle::uses).filter_map(access_of);
        self.require(self.reach_of(connections).chain(of_graphs).collect())
    }

    /// Turns down whatever of `needed` the user has not agreed to.
    pub(crate) fn require(&self, needed: BTreeSet<Access>) -> Result<(), Failure> {
        let agreed = self.agreed();
        let (known, new): (Vec<_>, Vec<_>) = needed.into_iter().partition(|it| agreed.contains(it));
        if new.is_empty() {
            return Ok(());
        }
        Err(Failure {
            consent: Some(Box::new(Consent { folder: self.folder(), new, known })),
            ..Failure::new("Nothing was started or sent: this needs your agreement first.")
        })
    }

    /// Records what the user was shown, whatever the files say by now.
    pub(crate) fn agree(&self, shown: Consent) -> Result<(), Failure> {
        if shown.folder != self.folder() {
            return Err(Failure::at(shown.folder, "this workspace is no longer open"));
        }
        let agreed = self.agreed().into_iter().chain(shown.new).collect();
        self.home.set_agreed(&shown.folder, agreed)
    }

    pub(crate) fn agreed(&self) -> BTreeSet<Access> {
        self.home.agreed(&self.folder())
    }

    pub(crate) fn withdraw(&self) -> Result<(), Failure> {
        self.home.set_agreed(&self.folder(), BTreeSet::new())
    }

    /// Escaped, so that two folders whose names are not Unicode cannot share an agreement.
    fn folder(&self) -> String {
        let folder = self.workspace.folder();
        folder.to_str().map_or_else(|| format!("{folder:?}"), str::to_owned)
    }

    fn reach_of(&self, connections: &Connections) -> impl Iterator<Item = Access> {
        let trust = connections.trust();
        let commands = trust.commands.into_iter().map(|it| Access::Command {
            command: it.command,
            folder: followed(it.folder.as_ref()).display().to_string(),
        });
        let secrets = trust
            .secrets
            .into_iter()
            .map(|it| Access::Secret { secret: it.secret, destination: it.destination });
        let hosts = trust.hosts.into_iter().map(|host| Access::Host { host });
        let seeds = connections.seed_files().into_iter().map(|it| connections.folder().join(it));
        let files = trust.databases.into_iter().chain(seeds);
        let files = files.filter_map(|file| self.outside(&file)).map(|path| Access::File { path });
        let folder = connections.file().and_then(Path::parent).and_then(|it| self.outside(it));
        commands
            .chain(secrets)
            .chain(hosts)
            .chain(files)
            .chain(folder.map(|path| Access::Folder { path }))
    }

    fn outside(&self, path: &Path) -> Option<String> {
        let path = followed(path);
        (!path.starts_with(self.workspace.folder())).then(|| path.display().to_string())
    }
}

fn access_of(Use { kind, name }: Use) -> Option<Access> {
    match kind {
        UseKind::Host => Some(Access::Host { host: name }),
        UseKind::AnyHost => Some(Access::AnyHost { url: name }),
        // Connections are covered whole, and `load` cannot leave their folder.
        UseKind::Model | UseKind::Http | UseKind::Database | UseKind::Mcp | UseKind::Files => None,
    }
}

/// Where a path leads once its missing folders are made, with `..` and links followed.
fn followed(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, part| {
        match part {
            std::path::Component::ParentDir => drop(so_far.pop()),
            part => so_far.push(part),
        }
        dunce::canonicalize(&so_far).unwrap_or(so_far)
    })
}
