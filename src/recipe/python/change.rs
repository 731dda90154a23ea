//! How the chosen release differs from what a Python has.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{PythonSetup, Selection};
use crate::python::{Distribution, Requirement};

#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub setup: &'a PythonSetup,
    pub selection: &'a Selection<'a>,
}

impl Change<'_> {
    /// The builds of the library that must go.
    pub(crate) fn replaced(&self) -> Vec<&Distribution> {
        let Self { setup, selection } = self;
        setup.builds_of(selection.library).filter(|old| setup.python.may_remove(old)).collect()
    }

    /// What the library needs and the Python lacks.
    pub(crate) fn lacking(&self) -> Vec<&Requirement> {
        let Self { setup, selection } = self;
        let is_lacking = |need: &&Requirement| {
            !setup.visible(&need.name).is_some_and(|present| need.admits(&present.version))
        };
        let numpy = (!selection.numpy.is_kept).then_some(&selection.numpy.wanted);
        selection.requires.iter().filter(is_lacking).chain(numpy).collect()
    }

    /// The limits of the packages that stay, on those that are there.
    pub(super) fn ceilings(&self) -> Vec<String> {
        let lacking = self.lacking();
        let limits = self.setup.limits.iter().filter(|limit| {
            limit.need.has_ceiling()
                && self.setup.visible(&limit.need.name).is_some()
                && lacking.iter().all(|need| need.name != limit.by.0)
        });
        limits.map(|limit| limit.need.to_string()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The folders whose packages must all stay.
    pub(super) fn protected_sites(&self) -> BTreeSet<PathBuf> {
        let PythonSetup { installed, python, .. } = self.setup;
        installed
            .iter()
            .filter(|package| !python.may_remove(package))
            .map(|package| package.site.clone())
            .collect()
    }

    /// What is taken away.
    pub(crate) fn announcement(&self) -> Option<String> {
        let replaced: Vec<_> =
            self.replaced().iter().map(|old| format!("{} {}", old.name, old.version)).collect();
        let removal =
            (!replaced.is_empty()).then(|| format!("This replaces {}.", replaced.join(" and ")));
        let lines: Vec<_> =
            removal.into_iter().chain(self.selection.numpy.announcement()).collect();
        (!lines.is_empty()).then(|| lines.join(" "))
    }
}
