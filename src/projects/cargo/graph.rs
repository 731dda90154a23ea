//! The crates that go into a build.

use std::path::PathBuf;

use super::{Cargo, answer};
use crate::sys::{Failure, Result};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Crate {
    pub name: String,
    pub version: String,
    /// False for one from a path, git or another registry, whose source may be anything.
    pub is_published: bool,
    pub features: Vec<String>,
}

impl Crate {
    /// A line such as `cudarc v0.19.10|driver,std` or `mine v0.1.0 (/home/me/mine)|`.
    fn parse(line: &str) -> Option<Self> {
        let (package, features) = line.trim_end_matches(" (*)").rsplit_once('|')?;
        let mut words = package.split(' ');
        Some(Self {
            name: words.next()?.to_owned(),
            version: words.next()?.strip_prefix('v')?.to_owned(),
            is_published: words.all(|word| word == "(proc-macro)"),
            features: features
                .split(',')
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
        })
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|own| own == feature)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Graph(Vec<Crate>);

impl Graph {
    pub(crate) fn parse(tree: &str) -> Self {
        let mut crates: Vec<_> = tree.lines().filter_map(Crate::parse).collect();
        crates.sort();
        crates.dedup();
        Self(crates)
    }

    /// Each copy of a crate: there may be several versions.
    pub(crate) fn copies(&self, name: &str) -> Vec<&Crate> {
        self.0.iter().filter(|each| each.name == name).collect()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        !self.copies(name).is_empty()
    }
}

impl Cargo {
    /// From `cargo tree`, since `cargo metadata` mixes in the features of all of a workspace.
    pub(crate) fn graph(&self) -> Result<Graph> {
        let edges = if self.part.example.is_some() { "normal,build,dev" } else { "normal,build" };
        let tree =
            self.command("tree").args(["--prefix=none", "--format={p}|{f}", "--edges", edges]);
        Ok(Graph::parse(&answer(&tree.args(["--target", &self.rust.target]))?))
    }

    /// The folder that cargo reads each of these crates from.
    pub(crate) fn sources(&self, crates: &[&Crate]) -> Result<Vec<PathBuf>> {
        // It has no --package, so features are named through that.
        let features = self
            .part
            .features
            .iter()
            .flat_map(|list| list.split([',', ' ']))
            .filter(|name| !name.is_empty());
        let features = features.map(|name| match &self.part.package {
            Some(package) if !name.contains('/') => format!("--features={package}/{name}"),
            _ => format!("--features={name}"),
        });
        let platform = format!("--filter-platform={}", self.rust.target);
        let packages = self.metadata(features.chain([platform]))?.packages;
        let source = |Crate { name, version, .. }: &Crate| {
            let package = packages
                .iter()
                .find(|package| package.name == name && package.version.to_string() == *version);
            let dir = package.and_then(|package| Some(package.manifest_path.parent()?.into()));
            dir.ok_or_else(|| {
                Failure::cannot(format!("`cargo metadata` does not say where {name} {version} is"))
            })
        };
        crates.iter().copied().map(source).collect()
    }
}
