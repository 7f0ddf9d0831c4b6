//! One use of the JavaScript engine, on a thread of its own and within the script's limits.

use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use rquickjs::{Coerced, Context, Ctx, Function, Module, Runtime};
use superstep_core::{Error, ErrorKind, Json, Result, Value};
use tokio::sync::oneshot;

use super::Script;
use super::values::{Stop, from_js, to_js};

const SCRIPT_STACK_BYTES: usize = 8 << 20;
/// Well beyond the engine's own limit, which must be the one that is reached.
const THREAD_STACK_BYTES: usize = 2 * SCRIPT_STACK_BYTES;
const MODULE_NAME: &str = "script";

impl Script {
    pub(super) fn check_syntax(self) -> Result<()> {
        let compile = move || self.in_engine(|| false, |ctx| Ok(self.compile(ctx).map(drop)?));
        spawn(compile)?.join().map_err(|_| crashed())?
    }

    pub(super) async fn run(self, input: Value, state: Value) -> Result<Json> {
        let (limit, (sender, receiver)) = (self.timeout, oneshot::channel());
        // Dropped with this future, on a time-out or a cancel, which stops the script.
        let waiting = Arc::new(());
        let waiter = Arc::downgrade(&waiting);
        spawn(move || {
            let _ = sender.send(self.call(&input, &state, move || waiter.strong_count() == 0));
        })?;
        let timed_out = |_| {
            let message = format!("the script did not end within {limit:?}: see `timeout_ms`");
            Error::new(ErrorKind::Timeout, message)
        };
        tokio::time::timeout(limit, receiver).await.map_err(timed_out)?.map_err(|_| crashed())?
    }

    fn call(
        &self,
        input: &Value,
        state: &Value,
        abandoned: impl Fn() -> bool + 'static,
    ) -> Result<Json> {
        let (input, state) = (input.shared::<Json>()?, state.shared::<Json>()?);
        self.in_engine(abandoned, |ctx| {
            let arguments = (to_js(ctx, &input)?, to_js(ctx, &state)?);
            let (module, _) = self.compile(ctx)?.eval()?;
            from_js(module.get::<_, Function>("default")?.call(arguments)?, self.memory_bytes())
        })
    }

    /// The wrapper shares the code's first line, so the engine's line numbers are the user's.
    fn compile<'js>(&self, ctx: &Ctx<'js>) -> rquickjs::Result<Module<'js>> {
        let source = format!("export default function (input, state) {{{}\n}}", self.code);
        Module::declare(ctx.clone(), MODULE_NAME, source)
    }

    fn in_engine<T>(
        &self,
        abandoned: impl Fn() -> bool + 'static,
        work: impl FnOnce(&Ctx) -> Result<T, Stop>,
    ) -> Result<T> {
        let runtime = Runtime::new()?;
        let context = Context::full(&runtime)?;
        runtime.set_max_stack_size(SCRIPT_STACK_BYTES);
        runtime.set_memory_limit(self.memory_bytes());
        runtime.set_interrupt_handler(Some(Box::new(abandoned)));
        context.with(|ctx| {
            work(&ctx).map_err(|stop| match stop {
                Stop::Engine(rquickjs::Error::Exception) => failure(self.describe(ctx.catch())),
                Stop::Engine(rquickjs::Error::Allocation) => failure(self.out_of_memory()),
                Stop::Engine(other) => failure(other),
                Stop::Result { path, why } => failure(format!("`result{path}` {why}")),
            })
        })
    }

    fn describe(&self, thrown: rquickjs::Value) -> String {
        let text = thrown.get::<Coerced<String>>().map(|text| text.0).ok();
        let line = thrown.as_exception().and_then(|it| self.line_in(&it.stack()?));
        let what = match text.as_deref() {
            // With no room for an error, the engine throws null.
            None | Some("null" | "InternalError: out of memory") => self.out_of_memory(),
            Some("RangeError: Maximum call stack size exceeded") => {
                "the script ran out of stack: its calls nest too deeply".into()
            }
            Some(text) if thrown.is_error() => text.into(),
            Some(text) => {
                let json = thrown.ctx().json_stringify(&thrown).ok().flatten();
                let json = json.and_then(|json| json.to_string().ok());
                format!("the script threw {}", json.as_deref().unwrap_or(text))
            }
        };
        line.map(|line| format!("line {line}: ")).unwrap_or_default() + &what
    }

    /// A stack trace names its innermost frame first, as `script:LINE:COLUMN`.
    fn line_in(&self, stack: &str) -> Option<usize> {
        let (_, place) = stack.split_once(&format!("{MODULE_NAME}:"))?;
        let line: usize = place.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some(line.min(self.code.lines().count()))
    }

    fn memory_bytes(&self) -> usize {
        (self.memory_mb as usize).saturating_mul(1 << 20)
    }

    fn out_of_memory(&self) -> String {
        format!("the script needs more than {} MiB of memory: see `memory_mb`", self.memory_mb)
    }
}

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    Ok(Builder::new().name("script".into()).stack_size(THREAD_STACK_BYTES).spawn(work)?)
}

fn crashed() -> Error {
    failure("the JavaScript engine stopped unexpectedly")
}

fn failure(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Script, message)
}
