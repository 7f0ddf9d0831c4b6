//! The images that an expression gives, as parts of a message.

use superstep_connect::{Expr, Scope};
use superstep_core::{Error, ErrorKind, Json, Media, MediaSource, Part, Result, Value};

/// Takes null, one image or a list. An image is a web URL, a `data:` URL or a [`Media`].
/// A path is refused, so that no value can send a local file to a provider.
pub(super) fn images(expression: &Expr, scope: &Scope<'_>) -> Result<Vec<Part>> {
    let images = match expression.eval(scope)? {
        Json::Null => Vec::new(),
        Json::Array(images) => images,
        image => vec![image],
    };
    let media = images.into_iter().map(|image| match image {
        Json::String(url) => at_url(url),
        media => Value::new(media).take(),
    });
    media.map(|media| media.map(Part::Media).map_err(|error| error.context("`images`"))).collect()
}

fn at_url(url: String) -> Result<Media> {
    let inline = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    if let Some((media_type, data)) = inline {
        return Ok(Media {
            media_type: media_type.into(),
            source: MediaSource::Base64(data.into()),
        });
    }
    if !url.starts_with("https://") && !url.starts_with("http://") {
        let message = "an image is an http:// or https:// URL, or data:image/png;base64,…";
        return Err(Error::new(ErrorKind::Type, message));
    }
    let path = url.split(['?', '#']).next().unwrap_or_default().to_ascii_lowercase();
    let format = path.rsplit('.').next().filter(|ending| ["png", "gif", "webp"].contains(ending));
    let media_type = format!("image/{}", format.unwrap_or("jpeg"));
    Ok(Media { media_type, source: MediaSource::Url(url) })
}
