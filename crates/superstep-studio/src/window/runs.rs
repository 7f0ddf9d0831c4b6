//! The window's commands that start, steer, edit and fork runs.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use specta::Type;
use superstep_core::Json;
use superstep_file::JsonText;
use superstep_graph::new_run_id;

use super::follower::Follower;
use super::{Reply, Studio};
use crate::disk::parse_json;
use crate::{
    Breakpoint, CheckedEdit, Continuation, Difference, ForkPreview, Forking, GraphSource, Pace,
    RunEdit, RunStatus, Runs, Start, Version, VersionCheck,
};

/// A person's answer to an interrupt.
#[derive(Clone, Debug, Deserialize, Type)]
pub struct Answer {
    /// The interrupt's id.
    pub id: String,
    /// The answer.
    pub value: JsonText,
}

/// How a fork differs from its parent.
#[derive(Clone, Debug, Default, Deserialize, Type)]
pub struct ForkOptions {
    /// What is changed before it goes on.
    pub edits: Vec<RunEdit>,
    /// Which graphs it runs on.
    pub version: Version,
    /// Whether model calls, tool calls and reads that its parent made alike take the recorded results.
    pub reuse: bool,
}

impl Studio {
    /// Starts a graph as it is in the editor, and returns the run's id once it is accepted.
    pub async fn start_run(
        &self,
        file: &str,
        input: &JsonText,
        breakpoints: Vec<Breakpoint>,
        pace: Pace,
    ) -> Reply<String> {
        let (source, input) = (self.source_to_run(file)?, parse_json(&input.0, "the input")?);
        self.start_with(source, Start { breakpoints, ..Start::new(new_run_id(), input) }, pace)
            .await
    }

    /// Starts a graph with no breakpoints.
    pub(super) async fn start_source(&self, source: GraphSource, input: Json) -> Reply<String> {
        self.start_with(source, Start::new(new_run_id(), input), Pace::Run).await
    }

    pub(super) async fn start_with(
        &self,
        source: GraphSource,
        start: Start,
        pace: Pace,
    ) -> Reply<String> {
        // The command line keeps this graph's runs there, and both must see the same ones.
        if let Some(inner) = source.workspace().inner_workspace(&source.file) {
            let advice =
                format!("this belongs to the workspace {}; open that to run it", inner.display());
            return Err(source.failure(advice));
        }
        let id = start.id.clone();
        let call =
            |runs: Arc<Runs>, driver| async move { runs.start(&source, start, driver).await };
        self.session()?.debugger.drive(&id, pace, call).await?;
        Ok(id)
    }

    /// Continues a run, and returns once that is accepted. With no `breakpoints` it keeps its own.
    pub async fn resume_run(
        &self,
        run: &str,
        answers: &[Answer],
        breakpoints: Option<Vec<Breakpoint>>,
        pace: Pace,
        version: Version,
    ) -> Reply<()> {
        let debugger = &self.session()?.debugger;
        let parse = |it: &Answer| Ok((it.id.clone(), parse_json(&it.value.0, "the answer")?));
        let answers = answers.iter().map(parse).collect::<Reply<_>>()?;
        let (id, runs) = (run.to_owned(), debugger.shown());
        if let Some(server) = runs.server() {
            return self.resume_on(server, run, answers, (pace, version)).await;
        }
        let current = self.graphs_of(&runs, run, version).await?;
        let how = Continuation { answers, breakpoints, current, ..Continuation::default() };
        let call = |runs: Arc<Runs>, driver| async move { runs.resume(&id, how, driver).await };
        debugger.drive_in(runs, run, pace, call).await
    }

    /// Pauses a run once its running nodes finish.
    pub async fn pause_run(&self, run: &str) -> Reply<()> {
        self.follower(run).await?.reins()?.control.pause();
        Ok(())
    }

    /// Abandons a run's running nodes. Effects in flight finish, and it can be resumed.
    /// A waiting run leaves the inbox until it is resumed, and can then be deleted.
    pub async fn stop_run(&self, run: &str) -> Reply<()> {
        let follower = self.follower(run).await?;
        if follower.runs.summary(run).await?.status == RunStatus::Waiting {
            follower.runs.abandon(run).await?;
            return follower.catch_up().await;
        }
        follower.reins()?.control.pause_within(Duration::ZERO);
        Ok(())
    }

    /// Replaces the breakpoints of a run that is running in this window.
    pub async fn set_breakpoints(&self, run: &str, breakpoints: Vec<Breakpoint>) -> Reply<()> {
        let follower = self.follower(run).await?;
        let reins = follower.reins()?;
        reins.control.set_breakpoints(reins.breaker.compile(&breakpoints)?);
        follower.change(|timeline| timeline.set_breakpoints(breakpoints));
        Ok(())
    }

    /// Checks an edit against the run as it was after a step, or is now, and says what it changes.
    pub async fn preview_edit(
        &self,
        run: &str,
        step: Option<u32>,
        edit: RunEdit,
    ) -> Reply<Vec<Difference>> {
        Ok(self.follower(run).await?.check(step, edit, None).await?.differences)
    }

    /// Records an edit in a run that is not running, without continuing it.
    pub async fn edit_run(&self, run: &str, edit: RunEdit) -> Reply<()> {
        let follower = self.follower(run).await?;
        follower.catch_up().await?;
        follower.runs.edit(run, vec![follower.check(None, edit, None).await?]).await?;
        follower.catch_up().await
    }

    /// Checks the graphs in the editor against a run as it was after a step, or is now.
    pub async fn check_version(&self, run: &str, step: Option<u32>) -> Reply<VersionCheck> {
        let follower = self.follower(run).await?;
        let point = step.map(|step| follower.timeline.lock().fork_point(step)).transpose()?;
        let current = self.current_graphs(&follower.runs, run).await;
        follower.runs.check_version(run, point.as_ref(), current).await
    }

    /// What a fork after a step would reuse and what it would send.
    pub async fn preview_fork(
        &self,
        run: &str,
        step: u32,
        options: ForkOptions,
    ) -> Reply<ForkPreview> {
        let (follower, gate) = (self.follower(run).await?, self.session()?.gate.clone());
        let forking = self.forking(&follower, run, step, options).await?;
        let dry_run = follower.runs.dry_run(forking, Some(&gate)).await?;
        follower.timeline.lock().preview(dry_run)
    }

    /// Forks a run after a step, and returns the fork's id. Any stepping pace leaves it paused there.
    pub async fn fork_run(
        &self,
        run: &str,
        step: u32,
        options: ForkOptions,
        breakpoints: Vec<Breakpoint>,
        pace: Pace,
    ) -> Reply<String> {
        let (follower, id) = (self.follower(run).await?, new_run_id());
        let (mut forking, fork) = (self.forking(&follower, run, step, options).await?, id.clone());
        let debugger = &self.session()?.debugger;
        let is_remote = follower.runs.server().is_some();
        if is_remote {
            let copy = debugger.runs.copy_from(&follower.runs, run).await?;
            forking.point = forking.point.in_run(copy);
        }
        let call = |runs: Arc<Runs>, driver| async move {
            runs.fork(&fork, forking, breakpoints, driver).await
        };
        match is_remote {
            true => debugger.drive(&id, pace, call).await?,
            false => debugger.drive_in(Arc::clone(&follower.runs), &id, pace, call).await?,
        }
        Ok(id)
    }

    async fn forking(
        &self,
        follower: &Follower,
        run: &str,
        step: u32,
        options: ForkOptions,
    ) -> Reply<Forking> {
        let point = follower.timeline.lock().fork_point(step)?;
        follower.stored().await?;
        let current = self.graphs_of(&follower.runs, run, options.version).await?;
        let mut edits = Vec::new();
        for edit in options.edits {
            edits.push(follower.check(Some(step), edit, current.as_ref()).await?);
        }
        Ok(Forking { point, edits, current, reuse: options.reuse })
    }

    async fn graphs_of(
        &self,
        runs: &Runs,
        run: &str,
        version: Version,
    ) -> Reply<Option<GraphSource>> {
        match version {
            Version::Pinned => Ok(None),
            Version::Current => self.current_graphs(runs, run).await.map(Some),
        }
    }

    /// A run's graphs as the editor has them, or for a run of another workspace, as its disk has.
    async fn current_graphs(&self, runs: &Runs, run: &str) -> Reply<GraphSource> {
        let pinned = runs.source_of(run).await?;
        match pinned.workspace == self.session()?.workspace {
            true => self.source_to_run(&pinned.file),
            false => runs.current_source(run).await,
        }
    }

    pub(super) async fn follower(&self, run: &str) -> Reply<Arc<Follower>> {
        self.session()?.debugger.follower(run).await
    }
}

impl Follower {
    async fn check(
        &self,
        step: Option<u32>,
        edit: RunEdit,
        current: Option<&GraphSource>,
    ) -> Reply<CheckedEdit> {
        let placed = self.timeline.lock().place_edit(step, edit)?;
        self.stored().await?;
        self.runs.check_edit(placed, current).await
    }
}
