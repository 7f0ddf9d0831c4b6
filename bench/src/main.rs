//! Times one workload: `superstep-bench WORKLOAD SIZE [GRAPH_FILE INPUT EXPECTED]`. See `README.md`.

mod drive;
mod timing;
mod typed;

use superstep::{Error, Result};

#[tokio::main]
async fn main() -> Result<()> {
    // On a worker thread, as a server's request would be.
    tokio::spawn(async {
        match &Vec::from_iter(std::env::args().skip(1))[..] {
            [workload, size] => typed::run(workload, size.parse()?).await,
            #[cfg(feature = "file")]
            [workload, size, file, input, expected] => {
                let connections = superstep::Connections::find(file)?;
                let flow = superstep_file::Bundle::open(file).load(&connections)?;
                let (input, expected) = (input.parse()?, expected.parse()?);
                drive::drive(workload, size.parse()?, &flow, input, expected).await;
                Ok(())
            }
            _ => Err(Error::msg("give a workload and its size")),
        }
    })
    .await?
}
