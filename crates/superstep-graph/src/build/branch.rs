//! Branches: edges that are taken or not, depending on their source's output.

use std::marker::PhantomData;
use std::sync::Arc;

use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use superstep_core::{Data, Result, Stream, Value};

use super::draft::{Draft, DraftBranch};
use super::{Graph, Node, Problem, Target};
use crate::flow::Flow;
use crate::{Ctx, State};

type OnValue<T> = Arc<dyn Fn(&Value, &Ctx) -> Result<T> + Send + Sync>;

/// `None` stands for a node of another graph.
type Choice = Vec<Option<usize>>;

#[derive(Clone)]
pub(crate) enum Decide {
    Cases { every: bool, cases: Vec<(OnValue<bool>, usize)>, otherwise: Option<usize> },
    Route(OnValue<Choice>),
    Stream(Arc<dyn Fn(Flow) -> BoxFuture<'static, Result<Choice>> + Send + Sync>),
}

/// A branch being described, case by case. See [`Graph::branch`].
pub struct Branch<'g, T, S> {
    draft: &'g mut Draft,
    graph: u32,
    /// `None` if the source belongs to another graph.
    index: Option<usize>,
    types: PhantomData<fn(T, S)>,
}

impl<I: Data, O: Data, S: Data> Graph<I, O, S> {
    /// Sends `from`'s output to the target of the first true case. Cases see the state after the
    /// step's updates. If none is true and there is no `otherwise`, it goes nowhere.
    pub fn branch<A, T: Data>(&mut self, from: Node<A, T>) -> Branch<'_, T, S> {
        self.cases(from, false)
    }

    /// As [`branch`](Self::branch), sending to the target of every true case.
    pub fn multi_branch<A, T: Data>(&mut self, from: Node<A, T>) -> Branch<'_, T, S> {
        self.cases(from, true)
    }

    /// Sends `from`'s output to whichever of `targets` the function returns: one, several or none.
    pub fn route<A, T: Data, R: IntoIterator<Item = Target<T>>>(
        &mut self,
        from: Node<A, T>,
        targets: impl IntoIterator<Item = Target<T>>,
        choose: impl Fn(&T, &State<'_, S>) -> Result<R> + Send + Sync + 'static,
    ) -> &mut Self {
        let graph = self.id();
        let decide = Decide::Route(on_value(move |output, state| {
            Ok(indices(choose(output, state)?, graph))
        }));
        self.add_branch(from, targets, decide);
        self
    }

    /// As [`route`](Self::route), reading its own copy of the stream, so it can decide on the first
    /// chunk while the rest are still coming. Its targets get every chunk.
    pub fn route_stream<A, T: Data, R: IntoIterator<Item = Target<T>>, Fut>(
        &mut self,
        from: Node<A, T>,
        targets: impl IntoIterator<Item = Target<T>>,
        choose: impl Fn(Stream<T>) -> Fut + Send + Sync + 'static,
    ) -> &mut Self
    where
        Fut: Future<Output = Result<R>> + Send + 'static,
    {
        let graph = self.id();
        let decide = Decide::Stream(Arc::new(move |output| {
            choose(output.into_stream()).map_ok(move |chosen| indices(chosen, graph)).boxed()
        }));
        self.add_branch(from, targets, decide);
        self
    }

    fn cases<A, T>(&mut self, from: Node<A, T>, every: bool) -> Branch<'_, T, S> {
        let index =
            self.add_branch(from, [], Decide::Cases { every, cases: Vec::new(), otherwise: None });
        Branch { graph: self.id(), draft: &mut self.draft, index, types: PhantomData }
    }

    fn add_branch<A, T>(
        &mut self,
        from: Node<A, T>,
        targets: impl IntoIterator<Item = Target<T>>,
        decide: Decide,
    ) -> Option<usize> {
        let targets = targets.into_iter().filter_map(|target| self.index(target)).collect();
        let from = self.index(from)?;
        self.draft.branches.push(DraftBranch { from, targets, decide });
        Some(self.draft.branches.len() - 1)
    }
}

impl<T: Data, S: Data> Branch<'_, T, S> {
    /// Adds a case.
    pub fn when<B>(
        self,
        condition: impl Fn(&T, &State<'_, S>) -> bool + Send + Sync + 'static,
        to: Node<T, B>,
    ) -> Self {
        self.try_when(move |output, state| Ok(condition(output, state)), to)
    }

    /// Adds a case whose condition can fail, which fails the run.
    pub fn try_when<B>(
        self,
        condition: impl Fn(&T, &State<'_, S>) -> Result<bool> + Send + Sync + 'static,
        to: Node<T, B>,
    ) -> Self {
        self.add(to, Some(on_value(condition)))
    }

    /// Names the target for when no case is true.
    pub fn otherwise<B>(self, to: Node<T, B>) {
        self.add(to, None);
    }

    fn add<B>(self, to: Node<T, B>, condition: Option<OnValue<bool>>) -> Self {
        let Some((index, to)) = self.index.zip(to.index_in(self.graph)) else {
            self.draft.mistakes.push(Problem::error("a branch uses a node of another graph"));
            return self;
        };
        let branch = &mut self.draft.branches[index];
        branch.targets.push(to);
        if let Decide::Cases { cases, otherwise, .. } = &mut branch.decide {
            match condition {
                Some(condition) => cases.push((condition, to)),
                None => *otherwise = Some(to),
            }
        }
        self
    }
}

fn on_value<T: Data, S: Data, R>(
    decide: impl Fn(&T, &State<'_, S>) -> Result<R> + Send + Sync + 'static,
) -> OnValue<R> {
    Arc::new(move |output, ctx| decide(&*output.shared()?, &State::new(ctx, output)?))
}

fn indices<T>(chosen: impl IntoIterator<Item = Target<T>>, graph: u32) -> Choice {
    chosen.into_iter().map(|target| target.index_in(graph)).collect()
}
