//! Keeping secrets in the system's keychain, under the service `superstep`. Only a connection
//! that is about to send one can read it back.

use superstep_core::{Error, Result};

use super::check_name;

enum Action {
    Look,
    Read,
    Store(String),
    Delete,
}

/// Whether a keychain answers. The error says what to do if none does.
pub async fn available() -> Result<()> {
    perform("superstep", Action::Look).await.map(drop)
}

/// Keeps `value` where `{"keychain": name}` finds it, in place of any earlier one.
pub async fn store(name: &str, value: String) -> Result<()> {
    check_name(name).map_err(Error::refused)?;
    let value = value.trim();
    if value.is_empty() || name.contains(value) {
        return Err(Error::refused("a secret needs a value, which is not part of its name"));
    }
    perform(name, Action::Store(value.into())).await.map(drop)
}

/// Forgets the secret of that name, if there is one.
pub async fn delete(name: &str) -> Result<()> {
    check_name(name).map_err(Error::refused)?;
    perform(name, Action::Delete).await.map(drop)
}

pub(super) async fn read(name: &str) -> Result<String> {
    Ok(perform(name, Action::Read).await?.unwrap_or_default())
}

#[cfg(feature = "keychain")]
async fn perform(name: &str, action: Action) -> Result<Option<String>> {
    use keyring::Error::{NoDefaultStore, NoEntry};

    let account = name.to_owned();
    let act = move || {
        let entry = keyring::Entry::new("superstep", &account)?;
        match action {
            Action::Look => Ok(None),
            Action::Read => entry.get_password().map(Some),
            Action::Store(value) => entry.set_password(&value).map(|()| None),
            Action::Delete => match entry.delete_credential() {
                Ok(()) | Err(NoEntry) => Ok(None),
                Err(other) => Err(other),
            },
        }
    };
    tokio::task::spawn_blocking(act).await?.map_err(|error| {
        super::unusable(match error {
            NoEntry => format!(
                "the keychain has no key `{name}`: store it on the Connections page, then resume the run"
            ),
            NoDefaultStore => "no keychain is running: start one, such as GNOME Keyring, and then \
                 Superstep again, or keep the key in an environment variable"
                .into(),
            other => format!("the system's keychain failed on `{name}`: {other}"),
        })
    })
}

#[cfg(not(feature = "keychain"))]
async fn perform(_: &str, _: Action) -> Result<Option<String>> {
    Err(crate::connections::needs_feature("keychain"))
}
