//! A prompt, a model and a transform in a row. Chunks reach the end as the model writes them.
//!
//! `cargo run --example streaming_chain -- "supersteps"` uses a scripted model. To use a real one,
//! replace it with `Model::new(Provider::OpenAi, "gpt-5-mini")`.

use std::io::Write;

use superstep::prelude::*;

const SCRIPTED: &str = r#"{ "version": 1, "models": { "default": { "provider": "scripted",
    "rules": [{ "say": "You asked: {{ prompt }} A scripted model can only repeat it." }] } } }"#;

#[tokio::main]
async fn main() -> Result<()> {
    let model = Connections::parse(SCRIPTED, "superstep.json")?.model("default")?;
    let explain = Chain::new("explain")
        .then(map(|topic: String| format!("What are {topic}?")))
        .then(Chat::new(model).instruction("Answer in one sentence.").text())
        .then(transform(|words: Stream<String>| words.map(|word| word.to_uppercase())))
        .compile()?;

    let mut words = explain.stream(std::env::args().nth(1).unwrap_or("supersteps".into()));
    while let Some(word) = words.next().await {
        print!("{}", word?);
        std::io::stdout().flush()?;
    }
    println!();
    Ok(())
}
