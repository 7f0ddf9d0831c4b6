use std::fmt::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Address, Interrupt};

/// The result of anything that runs in a graph.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A node's own code returned an error.
    Node,
    /// A node panicked.
    Panic,
    /// A node ran past its time limit.
    Timeout,
    /// A Pregel graph reached its step limit.
    MaxSteps,
    /// Nothing was left to run and no value had reached the end.
    NoTasks,
    /// An agent reached its limit of model calls.
    MaxIterations,
    /// An agent's team handed control on more often than it may.
    MaxTransfers,
    /// A model call failed on every attempt.
    RetriesExhausted,
    /// Ends the stream of a model's attempt that will be made again.
    WillRetry,
    /// A value does not have the type that its reader needs.
    Type,
    /// Values or chunks could not be combined into one.
    Merge,
    /// A branch chose a node that it does not declare.
    Branch,
    /// An expression or template failed.
    Expression,
    /// A model call failed or gave an unusable reply.
    Model,
    /// A tool call failed.
    Tool,
    /// An HTTP request failed.
    Http,
    /// An SQL statement failed.
    Sql,
    /// A script failed or passed a limit.
    Script,
    /// Documents could not be loaded, indexed or searched.
    Retrieval,
    /// A connection is missing or wrongly set up.
    Connection,
    /// The run store could not be read or written.
    Store,
    /// The caller cancelled the run. It can be resumed.
    Cancelled,
    /// The graph does not compile.
    Invalid,
    /// The request was turned down before anything ran or was stored.
    Refused,
    /// Not a failure: the run is waiting. See [`Error::interrupts`].
    Interrupted,
}

/// What an error edge carries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Failure {
    /// The kind of error, such as `http` or `timeout`.
    #[schemars(with = "String")]
    pub kind: ErrorKind,
    /// The path of the node that failed.
    pub node: String,
    /// What happened.
    pub message: String,
    /// Whether an effect inside that node has happened, or may have, all the same.
    pub in_doubt: bool,
}

/// An error with a kind and the node it came from. `?` makes one from any standard error.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    node: Option<String>,
    message: String,
    #[serde(skip)]
    address: Option<Address>,
    #[serde(skip)]
    definite: bool,
    #[serde(skip)]
    permanent: bool,
    #[serde(skip)]
    in_doubt: bool,
    #[serde(skip)]
    asked_wait: Option<Duration>,
    #[serde(skip)]
    interrupts: Vec<Interrupt>,
    #[serde(skip)]
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            node: None,
            message: message.to_string(),
            address: None,
            definite: false,
            permanent: false,
            in_doubt: false,
            asked_wait: None,
            interrupts: Vec::new(),
            source: None,
        }))
    }

    /// A node's own failure, from a message.
    pub fn msg(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Node, message)
    }

    /// A request turned down before anything ran or was stored.
    pub fn refused(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// Carries interrupts up to the caller. Nodes raise them through their context.
    pub fn interrupted(interrupts: Vec<Interrupt>) -> Self {
        let nodes: Vec<&str> = interrupts.iter().map(|interrupt| &*interrupt.node).collect();
        let message = format!("the run is waiting at {}", nodes.join(", "));
        let mut error = Self::new(ErrorKind::Interrupted, message);
        error.0.interrupts = interrupts;
        error
    }

    /// One error for work done side by side: the first real failure, else all the interrupts.
    pub fn combine(errors: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut interrupts: Vec<Interrupt> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for error in errors {
            if !error.is_interrupt() {
                return Some(error);
            }
            // Copies of one stream deliver the same interrupt to several readers.
            interrupts.extend(error.0.interrupts.into_iter().filter(|i| seen.insert(i.id.clone())));
        }
        (!interrupts.is_empty()).then(|| Self::interrupted(interrupts))
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The path of the node that failed, outermost first, such as `review/approve`.
    pub fn node(&self) -> Option<&str> {
        self.0.node.as_deref()
    }

    /// The visit or call that failed.
    pub fn address(&self) -> Option<&Address> {
        self.0.address.as_ref()
    }

    /// What happened, without the node's path.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The standard error that this one was made from, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.source.as_deref()?.downcast_ref()
    }

    /// Whether the run is waiting rather than failing.
    pub fn is_interrupt(&self) -> bool {
        self.0.kind == ErrorKind::Interrupted
    }

    /// What the run is waiting for; empty for a real failure.
    pub fn interrupts(&self) -> &[Interrupt] {
        &self.0.interrupts
    }

    /// The interrupts, for enclosing work to add to.
    pub fn interrupts_mut(&mut self) -> &mut [Interrupt] {
        &mut self.0.interrupts
    }

    /// Marks an effect's error as certain: nothing was changed, so trying again is safe.
    ///
    /// Any other error from an effect leaves its outcome unknown.
    #[must_use]
    pub fn definite(mut self) -> Self {
        self.0.definite = true;
        self
    }

    /// Whether [`definite`](Self::definite) was called.
    pub fn is_definite(&self) -> bool {
        self.0.definite
    }

    /// Marks an error after which an effect may or may not have happened. The ledger does this.
    #[must_use]
    pub fn in_doubt(mut self) -> Self {
        (self.0.in_doubt, self.0.definite) = (true, false);
        self
    }

    /// Whether an effect's outcome is unknown. Only running the same node again is safe then:
    /// going round another way would use a new idempotency key.
    pub fn is_in_doubt(&self) -> bool {
        self.0.in_doubt
    }

    /// Marks an error that would only happen again, such as a missing key, so `retry` skips it.
    #[must_use]
    pub fn permanent(mut self) -> Self {
        self.0.permanent = true;
        self
    }

    /// Says how long a server asked to be left alone. `retry` waits at least that long.
    #[must_use]
    pub fn retry_after(mut self, wait: Option<Duration>) -> Self {
        self.0.asked_wait = wait;
        self
    }

    /// The wait given to [`retry_after`](Self::retry_after).
    pub fn asked_wait(&self) -> Option<Duration> {
        self.0.asked_wait
    }

    /// Whether running the node again might help.
    pub fn is_retryable(&self) -> bool {
        use ErrorKind::{Cancelled, Interrupted, MaxIterations, MaxSteps, MaxTransfers, Store};
        let settled = matches!(
            self.0.kind,
            Cancelled | Interrupted | MaxIterations | MaxSteps | MaxTransfers | Store
        );
        !(settled || self.0.permanent)
    }

    /// The same error under another kind. An interrupt stays an interrupt.
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        if !self.is_interrupt() {
            self.0.kind = kind;
        }
        self
    }

    /// Puts `what: ` in front of the message.
    #[must_use]
    pub fn context(mut self, what: impl fmt::Display) -> Self {
        self.0.message = format!("{what}: {}", self.0.message);
        self
    }

    /// Says where the error came from. The first place named is kept, as it is the innermost.
    #[must_use]
    pub fn at(mut self, address: &Address, node: impl FnOnce() -> String) -> Self {
        if self.0.address.is_none() && !self.is_interrupt() {
            self.0.address = Some(address.clone());
            self.0.node = Some(node()).filter(|path| !path.is_empty());
        }
        self
    }
}

impl<E: std::error::Error + Send + Sync + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                let _ = write!(message, ": {cause}");
            }
        }
        let mut wrapped = Self::msg(message);
        wrapped.0.source = Some(Arc::new(error));
        wrapped
    }
}

impl From<Error> for Box<dyn std::error::Error + Send + Sync> {
    fn from(error: Error) -> Self {
        error.to_string().into()
    }
}

impl From<Error> for Box<dyn std::error::Error> {
    fn from(error: Error) -> Self {
        error.to_string().into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.node() {
            Some(node) => write!(f, "node `{node}`: {}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.kind())
    }
}
