//! rig's HTTP transport, less the keep-alive comments that some servers send as `data: :`.

use futures::TryStreamExt;
use rig_core::driver::{self, Exchange, Opening};
use rig_core::providers::openai::wire::Chat;
use rig_core::wire::{Encoded, WireFrame};
use rig_reqwest::ReqwestClient;

#[derive(Clone)]
pub(super) struct Transport(pub(super) ReqwestClient);

impl driver::Transport<Chat> for Transport {
    fn send(&self, request: Encoded, exchange: Exchange) -> Opening<WireFrame> {
        let opening = driver::Transport::<Chat>::send(&self.0, request, exchange);
        let is_data = |frame: &WireFrame| std::future::ready(!frame.as_str().starts_with(':'));
        Opening::new(
            async move { Ok(opening.await?.map_frames(|frames| frames.try_filter(is_data))) },
        )
    }
}
