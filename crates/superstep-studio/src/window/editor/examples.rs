//! Starts a graph from one of the examples, with all that it needs to run.

use serde::Serialize;
use specta::Type;
use superstep_connect::{CONNECTIONS_FILE, ConnectionKind, Connections};
use superstep_file::{
    Document, GRAPH_SUFFIX, Project, Rename, Use, UseKind, graph_file, tests_file,
};

use super::files::numbered;
use super::{EditOutcome, Editor, GraphView};
use crate::Failure;
use crate::disk::write_atomically;
use crate::home::Examples;
use crate::window::Reply;

/// A graph to start from.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ExampleGraph {
    /// Its file's name, without the ending.
    pub name: String,
    /// What it shows.
    pub description: String,
}

/// The example graphs.
pub fn example_graphs() -> Vec<ExampleGraph> {
    let examples = examples();
    let describe = |file: &String| ExampleGraph {
        name: file.trim_end_matches(GRAPH_SUFFIX).to_owned(),
        description: examples
            .bundle(file)
            .graphs()
            .get(file)
            .and_then(|it| it.description.clone())
            .unwrap_or_default(),
    };
    examples.graphs.keys().map(describe).collect()
}

fn text(file: &str) -> Option<String> {
    String::from_utf8(Examples::get(file)?.data.into_owned()).ok()
}

fn examples() -> Project {
    let files = Examples::iter().filter(|file| file.ends_with(GRAPH_SUFFIX));
    let parse = |file: &str| Some((file.to_owned(), Document::parse(file, &text(file)?).ok()?));
    let mut project = Project::default();
    project.graphs = files.filter_map(|file| parse(&file)).collect();
    project
}

impl Editor {
    /// Nothing that the workspace has is replaced: its own connections and data files are used.
    pub(in crate::window) fn create_from(&mut self, name: &str, example: &str) -> Reply<GraphView> {
        let (file, source) = (graph_file(name)?.0, format!("{example}{GRAPH_SUFFIX}"));
        self.require_absent(&file)?;
        let mut project = examples();
        let bundle = project.bundle(&source);
        project.graphs.retain(|file, _| bundle.graphs().contains_key(file));
        if project.graphs.is_empty() {
            return Err(Failure::new(format!("there is no example `{example}`")));
        }
        // Each graph comes after those that it uses, so their new names are known by then.
        for used in bundle.graphs().keys().filter(|used| **used != source) {
            for stem in numbered(used.trim_end_matches(GRAPH_SUFFIX)) {
                let (mut renamed, new) = (project.clone(), graph_file(&stem)?.0);
                let is_named =
                    new != file && renamed.rename(used, &Rename::Graph { to: stem }).is_ok();
                // The copy that an earlier example brought serves this one too.
                let is_there =
                    self.text(&new).ok() == renamed.graphs.get(&new).map(Document::canonical);
                if is_named && (is_there || !self.is_taken(&new)) {
                    project = renamed;
                    break;
                }
            }
        }
        project.rename(&source, &Rename::Graph { to: name.to_owned() })?;

        let mut files = self.add_connections(&bundle.uses())?;
        let tests = text(&tests_file(&source)).map(|text| (tests_file(&file), text));
        for (new, text) in
            project.graphs.iter().map(|(file, it)| (file.clone(), it.canonical())).chain(tests)
        {
            if !self.exists(&new) {
                self.write_new(&new, &text)?;
                files.extend((new != file).then_some(new));
            }
        }
        self.conclude(&file, EditOutcome { files, ..EditOutcome::default() })
    }

    /// Adds the examples' connections and data files that are used and missing. Returns the files written.
    fn add_connections(&self, uses: &[Use]) -> Reply<Vec<String>> {
        let settings_file = self.workspace.folder().join(CONNECTIONS_FILE);
        let theirs =
            Connections::parse(&text(CONNECTIONS_FILE).unwrap_or_default(), &settings_file)?;
        let (ours, mut data, mut written) = (self.workspace.connections()?, Vec::new(), Vec::new());
        for Use { kind, name } in uses {
            let kind = match kind {
                UseKind::Model => ConnectionKind::Model,
                UseKind::Http => ConnectionKind::Http,
                UseKind::Database => ConnectionKind::Database,
                UseKind::Mcp => ConnectionKind::Mcp,
                UseKind::Files | UseKind::Host | UseKind::AnyHost => {
                    data.push(name.as_str());
                    continue;
                }
            };
            if let Some(settings) =
                theirs.settings(kind, name).filter(|_| ours.settings(kind, name).is_none())
            {
                Connections::save(&settings_file, kind, name, settings)?;
                data.extend(settings["seed"].as_str());
                written = vec![CONNECTIONS_FILE.to_owned()];
            }
        }
        let is_used =
            |file: &str| data.iter().any(|path| std::path::Path::new(file).starts_with(path));
        for file in Examples::iter().filter(|file| is_used(file) && !self.exists(file)) {
            let contents = Examples::get(&file).map(|it| it.data).unwrap_or_default();
            write_atomically(&self.workspace.folder().join(&*file), &contents)?;
            written.push(file.into_owned());
        }
        Ok(written)
    }
}
