//! Draws the graph that each kind of agent runs as, under the names that its runs use.

use super::{AgentDrawing, Attached, AttachmentRole, Written, text};
use crate::model::{END, START};
use crate::{Branch, Case, JsonText, Outline, OutlineEdge, OutlineNode, Port};

const MODEL: &str = "model";
const TOOLS: &str = "tools";
const ANSWER: &str = "answer";
const PLANNER: &str = "planner";
const REPLANNER: &str = "replanner";

struct Drawing(Outline);

pub(super) fn of(agent: &Written<'_>) -> Outline {
    let mut drawing = Drawing::new(&agent.path, agent.json["output"].as_str());
    let members = drawing.members(agent);
    let members = Vec::from_iter(members.iter().map(String::as_str));
    match agent.kind() {
        "sequential" => drawing.chain(&[&[START], &members[..], &[ANSWER]].concat()),
        "parallel" => members.iter().for_each(|lane| drawing.chain(&[START, lane, ANSWER])),
        "loop" => drawing.rounds(&members),
        "plan_execute" => drawing.plans(agent, &members),
        _ => drawing.tool_loop(agent, &members),
    }
    for (part, _) in agent.parts().filter(|(_, inline)| stops_early(inline)) {
        if members.contains(&part.name.as_str()) && !drawing.leads_to_answer(&part.name) {
            drawing.way_out(&part.name);
        }
    }
    drawing.finish()
}

/// The loops of the agents that a kind brings along.
pub(super) fn built_in(agent: &Written<'_>) -> Vec<AgentDrawing> {
    let names: &[&str] = match agent.kind() {
        "plan_execute" => &[PLANNER, REPLANNER],
        "deep_agent" => &["general-purpose"],
        _ => &[],
    };
    let draw = |name: &&str| {
        let own = fixed_part(agent, name);
        let mut drawing = Drawing::new(&own.path, None);
        drawing.calls(agent, None, None);
        drawing.branch(TOOLS, &[("ends its turn", ANSWER)], MODEL);
        AgentDrawing { agent: own, outline: drawing.finish() }
    };
    names.iter().map(draw).collect()
}

fn fixed_part(agent: &Written<'_>, name: &str) -> Attached {
    let path = format!("{}/{name}", agent.path);
    Attached { path, is_built_in: true, parts: Vec::new(), ..agent.attached() }
}

fn stops_early(agent: &Written<'_>) -> bool {
    agent.json["exit"] == true || agent.json["break_loop"] == true
}

impl Drawing {
    fn new(path: &str, output: Option<&str>) -> Self {
        let port = |label: &str| Port { label: label.to_owned(), ..Port::default() };
        Self(Outline {
            name: path.rsplit('/').next().unwrap_or_default().to_owned(),
            input: port("Message[]"),
            output: port(output.unwrap_or("Message")),
            ..Outline::default()
        })
    }

    fn finish(mut self) -> Outline {
        self.card(ANSWER, "passthrough", "Give the last message".into(), "Message", "Message");
        self.chain(&[ANSWER, END]);
        self.0
    }

    /// The half of the loop that leads from the model to its tools.
    fn calls(&mut self, agent: &Written<'_>, task: Option<String>, tools: Option<Attached>) {
        let connection = agent.json["model"].as_str().unwrap_or("default");
        let summary = task.map_or(connection.to_owned(), |task| format!("{connection}: {task}"));
        self.card(MODEL, MODEL, summary, "Message[]", "Message");
        self.card(TOOLS, TOOLS, "Make the model's calls".into(), "Message", "Message[]").attached =
            tools;
        self.chain(&[START, MODEL]);
        self.branch(MODEL, &[("calls tools", TOOLS)], ANSWER);
    }

    /// Draws the sub-agents that are nodes of the agent's graph, and returns their names.
    fn members(&mut self, agent: &Written<'_>) -> Vec<String> {
        // A deep agent's run inside its `task` tool.
        let are_nodes = agent.kind() != "deep_agent";
        let mut names = Vec::new();
        for (part, inline) in agent.parts() {
            if are_nodes && part.role == AttachmentRole::Agent && !names.contains(&part.name) {
                let summary = part.description.unwrap_or_else(|| part.kind.clone());
                let card = self.card(&part.name, &part.kind, summary, "Message[]", "Message");
                card.attached = Some(inline.attached());
                names.push(part.name);
            }
        }
        names
    }

    fn tool_loop(&mut self, agent: &Written<'_>, members: &[&str]) {
        let own = agent.attached();
        let parts = own.parts.iter().filter(|part| !members.contains(&part.name.as_str()));
        let tools = Attached { parts: parts.cloned().collect(), has_inside: false, ..own };
        self.calls(agent, text(&agent.json["instruction"]), Some(tools));
        let mut entries = agent.json["tools"].as_array().into_iter().flatten();
        // A sub-agent ends when it hands control back.
        let is_member = agent.field.iter().rev().nth(2).is_some_and(|list| list == "agents");
        let can_end =
            is_member || stops_early(agent) || entries.any(|tool| tool["return_directly"] == true);
        let transfers = members.iter().map(|member| ("transfer", *member));
        let cases = Vec::from_iter(transfers.chain(can_end.then_some(("ends its turn", ANSWER))));
        self.branch(TOOLS, &cases, MODEL);
        for member in members {
            match agent.kind() {
                "supervisor" => self.chain(&[member, MODEL]),
                _ => self.branch(member, &[("transfer back", MODEL)], ANSWER),
            }
        }
    }

    fn rounds(&mut self, members: &[&str]) {
        self.chain(&[&[START], members].concat());
        match (members.first(), members.last()) {
            (Some(first), Some(last)) => self.branch(last, &[("another round", first)], ANSWER),
            _ => self.chain(&[START, ANSWER]),
        }
    }

    fn plans(&mut self, agent: &Written<'_>, members: &[&str]) {
        for (name, task) in [(PLANNER, "Write the steps"), (REPLANNER, "Revise them, or respond")] {
            self.card(name, "agent", task.into(), "Message[]", "Message").attached =
                Some(fixed_part(agent, name));
        }
        let executor = &members[..members.len().min(1)];
        self.chain(&[&[START, PLANNER], executor, &[REPLANNER]].concat());
        let cases = Vec::from_iter(executor.iter().map(|executor| ("steps remain", *executor)));
        self.branch(REPLANNER, &cases, ANSWER);
    }

    fn leads_to_answer(&self, from: &str) -> bool {
        let Outline { edges, branches, .. } = &self.0;
        edges.iter().any(|edge| edge.from == from && edge.to == ANSWER)
            || branches.iter().any(|branch| branch.from == from)
    }

    /// Turns a member's one edge into a branch that may end the agent instead.
    fn way_out(&mut self, from: &str) {
        if let Some(at) = self.0.edges.iter().position(|edge| edge.from == from) {
            let next = self.0.edges.remove(at).to;
            self.branch(from, &[("stops early", ANSWER)], &next);
        }
    }

    fn card(
        &mut self,
        name: &str,
        kind: &str,
        summary: String,
        input: &str,
        output: &str,
    ) -> &mut OutlineNode {
        self.0.nodes.push_mut(OutlineNode {
            name: name.to_owned(),
            kind: kind.to_owned(),
            summary,
            description: None,
            input: input.to_owned(),
            output: output.to_owned(),
            position: None,
            config: JsonText("{}".to_owned()),
            effect: superstep_graph::Effect::None,
            graphs: Vec::new(),
            attached: None,
        })
    }

    fn chain(&mut self, stops: &[&str]) {
        self.0.edges.extend(stops.windows(2).map(|pair| OutlineEdge {
            from: pair[0].to_owned(),
            to: pair[1].to_owned(),
            only: None,
            map: Vec::new(),
        }));
    }

    fn branch(&mut self, from: &str, cases: &[(&str, &str)], otherwise: &str) {
        if cases.is_empty() {
            return self.chain(&[from, otherwise]);
        }
        let case = |(when, to): &(&str, &str)| Case { when: (*when).into(), to: (*to).into() };
        self.0.branches.push(Branch {
            from: from.to_owned(),
            multi: false,
            cases: cases.iter().map(case).collect(),
            otherwise: Some(otherwise.to_owned()),
        });
    }
}
