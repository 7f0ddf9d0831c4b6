//! `otlp`.

use clap::Args;
use superstep_studio::Failure;

use crate::arguments::Stored;
use crate::stored::locate;
use crate::terminal::{PLAIN, Text, print_json};
use crate::{Exit, Format};

#[derive(Args)]
pub(crate) struct Otlp {
    #[command(flatten)]
    run: Stored,
    /// The receiver's OTLP/HTTP endpoint [default: $OTEL_EXPORTER_OTLP_ENDPOINT]
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// Also send inputs, outputs, messages and the text of errors
    #[arg(long)]
    content: bool,
}

pub(crate) async fn send(
    Otlp { run, endpoint, content }: Otlp,
    format: Format,
) -> Result<Exit, Failure> {
    let runs = locate(&run.run, &run.database).await?;
    let sent = runs.export_otlp(&run.run, endpoint.as_deref(), content).await?;
    match format {
        Format::Json => print_json(&sent),
        Format::Human => {
            Text::of(PLAIN, format_args!("Sent {} spans as trace {}", sent.spans, sent.trace_id))
                .print()
        }
    }
    Ok(Exit::Done)
}
