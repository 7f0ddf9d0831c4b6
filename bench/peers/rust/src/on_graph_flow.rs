use std::sync::Arc;

use graph_flow::{Context, GraphBuilder, NextAction, Session, Task, TaskResult};

use crate::timing::{report, time};

struct Inc(String, NextAction);

#[async_trait::async_trait]
impl Task for Inc {
    fn id(&self) -> &str {
        &self.0
    }

    async fn run(&self, context: Context) -> graph_flow::Result<TaskResult> {
        context.set("n", context.get::<u64>("n").unwrap_or(0) + 1)?;
        Ok(TaskResult::new(None, self.1.clone()))
    }
}

pub(crate) async fn run(workload: &str, length: u64) {
    if workload != "chain" {
        return;
    }
    let next = |at| if at + 1 < length { NextAction::ContinueAndExecute } else { NextAction::End };
    let tasks = (0..length).map(|at| Arc::new(Inc(at.to_string(), next(at))));
    let graph = tasks.fold(GraphBuilder::new("chain"), |graph, task| graph.add_task(task));
    let graph =
        (1..length).fold(graph, |graph, at| graph.add_edge((at - 1).to_string(), at.to_string()));
    let graph = graph.build().unwrap();
    let run = || async {
        let mut session = Session::new_from_task("run".to_owned(), "0");
        graph.execute_session(&mut session).await.unwrap();
        session.context.get("n") == Some(length)
    };
    report(time(run).await, 0);
}
