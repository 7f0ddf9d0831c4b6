//! `inspect` and `why`: one graph of a run, at one of its steps.

use clap::Args;
use serde_json::json;
use superstep_studio::{
    BranchCase, Evaluated, Failure, Moment, Place, Runs, Timeline, Write, WriteKind,
};

use crate::arguments::Stored;
use crate::driving::Inside;
use crate::stored::locate;
use crate::terminal::{FAINT, PLAIN, STRONG, Text, pretty, print_json, shorten};
use crate::views::{brief, difference_line, plain, section, word};
use crate::{Exit, Format};

#[derive(Args)]
pub(crate) struct At {
    #[command(flatten)]
    stored: Stored,
    /// After this many supersteps, instead of now
    #[arg(long, value_name = "N")]
    step: Option<u32>,
    #[command(flatten)]
    inside: Inside,
}

impl At {
    async fn open(&self) -> Result<(Runs, Timeline, Option<u32>, Place), Failure> {
        let runs = locate(&self.stored.run, &self.stored.database).await?;
        let (timeline, place) = (runs.timeline(&self.stored.run).await?, self.inside.place());
        let step = self.step.map(|number| timeline.step_numbered(&place, number)).transpose()?;
        Ok((runs, timeline, step, place))
    }
}

pub(crate) async fn inspect(at: &At, watches: &[String], format: Format) -> Result<Exit, Failure> {
    let (runs, mut timeline, step, place) = at.open().await?;
    let moment = runs.moment(&mut timeline, step, &place).await?.ok_or_else(|| place.absent())?;
    let values = runs.evaluate(&timeline, step, &place, watches).await?;
    let step = moment.step.map(|id| &timeline.steps()[id as usize]);
    let (number, ran) = step.map_or((0, &[][..]), |step| (step.number, &step.nodes));
    if format == Format::Json {
        let mut json = plain(&moment, Some(&timeline));
        (json["step"], json["ran"], json["watches"]) =
            (json!(number), json!(ran), plain(&values, None));
        print_json(&json);
        return Ok(Exit::Done);
    }
    Text::of(STRONG, format_args!("Step {number}  ")).and(PLAIN, ran.join(", ")).print();
    describe(&moment);
    let watch = |(expression, value): (&String, &Evaluated)| match value {
        Evaluated::Value { json } => format!("{expression} = {}", json.0),
        Evaluated::Error { message } => format!("{expression}: {message}"),
    };
    section("Watches", watches.iter().zip(&values).map(watch));
    Ok(Exit::Done)
}

fn describe(Moment { state, changes, next, edges, branches, held, .. }: &Moment) {
    for branch in branches {
        section(&format!("Branch after {}", branch.from), branch.cases.iter().map(case_lines));
    }
    section("Next", next.iter().cloned());
    let edges = edges.iter();
    section(
        "On edges",
        edges.map(|it| format!("{}>{}  {}", it.from, it.to, shorten(&it.value.preview))),
    );
    section(
        "Held",
        held.iter().map(|it| format!("{}  {}  {}", it.node, word(it.status), it.reason)),
    );
    section("Changed", changes.iter().map(difference_line));
    let state = state.parse().ok().filter(|state| !state.is_null() && *state != json!({}));
    section("State", state.as_ref().map(pretty));
}

fn case_lines(case: &BranchCase) -> String {
    let when = case.when.as_deref().unwrap_or("else");
    let values = case
        .values
        .iter()
        .map(|it| format!("\n{:9}  {} = {}", "", it.name, brief(it.value.as_ref())));
    format!("{:7}  {when} → {}{}", word(case.outcome), case.to, values.collect::<String>())
}

pub(crate) async fn why(at: &At, field: &str, format: Format) -> Result<Exit, Failure> {
    let (runs, timeline, step, place) = at.open().await?;
    let path: Vec<String> = field.replace(']', "").split(['.', '[']).map(str::to_owned).collect();
    let mut writes = runs.provenance(&timeline, step, &place, &path).await?;
    // Expressions name the same field as `state.risk`.
    if writes.is_empty() && field.starts_with("state.") {
        writes = runs.provenance(&timeline, step, &place, &path[1..]).await?;
    }
    if writes.is_empty() {
        Text::of(PLAIN, format_args!("Nothing has written `{field}`.")).report();
    }
    for write in &writes {
        let number = write.step.map_or(0, |id| timeline.steps()[id as usize].number);
        if format == Format::Json {
            let mut json = plain(write, None);
            json["step"] = json!(number);
            print_json(&json);
        } else {
            write_line(number, write).print();
        }
    }
    Ok(Exit::Done)
}

fn write_line(step: u32, write: &Write) -> Text {
    let (before, after) = (brief(write.before.as_ref()), brief(write.after.as_ref()));
    let change = match write.operation {
        WriteKind::Append | WriteKind::Merge => format!("added {after}"),
        WriteKind::Set | WriteKind::Remove => format!("{before} → {after}"),
    };
    let source = write.expression.as_ref().map(|it| format!("  from {}", shorten(it)));
    Text::of(FAINT, format_args!("step {step}  "))
        .and(STRONG, write.node.clone().unwrap_or_else(|| word(write.by)))
        .and(PLAIN, format_args!("  {change}"))
        .and(FAINT, source.unwrap_or_default())
}
