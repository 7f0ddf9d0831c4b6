//! The connections that a graph uses, and their seed scripts, as an export carries them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::json;
use superstep_connect::ConnectionKind;
use superstep_core::Json;
use superstep_file::UseKind;

use crate::folder::failed;
use crate::names::Namespace;
use crate::{ExportError, ExportedFile, Subject};

const SECTIONS: [(UseKind, ConnectionKind, &str); 4] = [
    (UseKind::Model, ConnectionKind::Model, "models"),
    (UseKind::Http, ConnectionKind::Http, "http"),
    (UseKind::Database, ConnectionKind::Database, "databases"),
    (UseKind::Mcp, ConnectionKind::Mcp, "mcp"),
];

#[derive(Default)]
pub(crate) struct Settings {
    /// `superstep.json`, which names secrets but never holds one, then the seeds.
    pub(crate) files: Vec<ExportedFile>,
    /// The runtime's cargo features that the models need.
    pub(crate) features: BTreeSet<&'static str>,
    /// The environment variables that hold its secrets.
    pub(crate) variables: BTreeSet<String>,
}

impl Settings {
    pub(crate) fn of(
        Subject { bundle, connections, .. }: Subject<'_>,
    ) -> Result<Self, ExportError> {
        let (uses, mut file, mut settings) =
            (bundle.uses(), json!({ "version": 1 }), Self::default());
        let mut seeds = Namespace::default();
        for (used, kind, section) in SECTIONS {
            for name in uses.iter().filter(|it| it.kind == used).map(|it| &it.name) {
                let Some(mut entry) = connections.settings(kind, name).cloned() else { continue };
                if kind == ConnectionKind::Model {
                    let is_scripted = entry["provider"] == "scripted";
                    settings.features.insert(if is_scripted { "scripted" } else { "models" });
                }
                if let Some(Json::String(seed)) =
                    entry.get_mut("seed").filter(|_| kind == ConnectionKind::Database)
                {
                    let path = connections.folder().join(&*seed);
                    let text = fs::read_to_string(&path).map_err(failed(&path))?;
                    *seed = format!("seeds/{}.sql", seeds.snake(name, "database"));
                    settings.files.push(ExportedFile::new(&*seed, text));
                }
                file[section][name] = entry;
            }
        }

        for_each_secret(&mut file, "env", &mut |secret| {
            settings.variables.extend(secret["env"].as_str().map(str::to_owned));
        });
        let taken = settings.variables.iter().map(|name| name.to_lowercase());
        let (mut names, mut renamed) = (Namespace::default(), BTreeMap::new());
        taken.for_each(|name| _ = names.reserve(&name));
        // A server has no keychain.
        for_each_secret(&mut file, "keychain", &mut |secret| {
            let name = secret
                .as_object_mut()
                .and_then(|it| it.shift_remove("keychain"))
                .unwrap_or_default();
            let name = name.as_str().unwrap_or_default();
            let fresh = || names.snake(&format!("{name} secret"), "key").to_string().to_uppercase();
            secret["env"] = renamed.entry(name.to_owned()).or_insert_with(fresh).as_str().into();
        });
        settings.variables.extend(renamed.into_values());
        settings.files.insert(0, ExportedFile::new("superstep.json", format!("{file:#}\n")));
        Ok(settings)
    }
}

/// Visits each `{source: NAME}`, which may also have a `prefix`.
fn for_each_secret(value: &mut Json, source: &str, visit: &mut impl FnMut(&mut Json)) {
    match value {
        Json::Object(fields)
            if fields.get(source).is_some_and(Json::is_string)
                && fields.keys().all(|key| key == source || key == "prefix") =>
        {
            visit(value);
        }
        Json::Object(fields) => {
            fields.values_mut().for_each(|it| for_each_secret(it, source, visit))
        }
        Json::Array(items) => items.iter_mut().for_each(|it| for_each_secret(it, source, visit)),
        _ => {}
    }
}
