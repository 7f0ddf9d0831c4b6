//! The window on a server's runs. It reads them there, and only the server continues them.

use superstep_connect::{Secret, keychain};
use superstep_core::Json;
use superstep_serve::Remote;

use super::{Reply, Studio};
use crate::{Failure, Pace, Runs, Version};

impl Studio {
    /// Lists and follows a server's runs. With no `token`, the one that the keychain has for that
    /// address is used. With `remember`, a token that works goes there.
    pub async fn connect_server(&self, address: &str, token: &str, remember: bool) -> Reply<()> {
        let session = self.session()?;
        let name = format!("server {}", Remote::address(address)?.as_str().trim_end_matches('/'));
        let unknown = |_| Failure::new("the keychain has no token for this server; type it in");
        let (token, is_typed) = match token.trim() {
            "" => (Secret::keychain(&name).read().await.map_err(unknown)?, false),
            typed => (typed.to_owned(), true),
        };
        let server = Remote::connect(address, &token).await?;
        if remember && is_typed {
            keychain::store(&name, token).await?;
        }
        session.debugger.show(Some(Runs::on_server(server, &session.workspace)));
        Ok(())
    }

    pub(super) async fn resume_on(
        &self,
        server: &Remote,
        run: &str,
        answers: Vec<(String, Json)>,
        how: (Pace, Version),
    ) -> Reply<()> {
        if how != (Pace::Run, Version::Pinned) {
            let advice = "a server runs its own graphs straight on; fork the run to debug it here";
            return Err(Failure::new(advice));
        }
        server.resume(run, answers).await?;
        self.follower(run).await?.catch_up().await
    }
}
