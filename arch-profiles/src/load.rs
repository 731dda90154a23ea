//! Reads table files and checks their rows.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Deserialize;
use toml::Spanned;

use crate::rows::{Download, Driver, Gpu, Image, Library, Module, Release, Series, Soc, Toolkit};
use crate::{Package, Profiles, Python, PythonLibrary, faults};

/// Format 2 has all that format 1 has, and whole Python libraries.
const FORMAT: u32 = 2;
const MAX_FILE_SIZE: u64 = 1 << 20;

/// Each file of `tables/` and `libraries/`, by its path.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// A table file that cannot be used, with the place and the reason.
#[derive(Debug)]
pub struct LoadError {
    path: PathBuf,
    line: Option<usize>,
    reason: String,
}

impl LoadError {
    fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self { path: path.to_owned(), line: None, reason: error.to_string() }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.path.display(), self.reason)
    }
}

impl std::error::Error for LoadError {}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tables {
    format: Option<u32>,
    soc: Vec<Spanned<Soc>>,
    module: Vec<Spanned<Module>>,
    series: Vec<Spanned<Series>>,
    release: Vec<Spanned<Release>>,
    toolkit: Vec<Toolkit>,
    gpu: Vec<Gpu>,
    driver: Vec<Driver>,
    library: Vec<Library>,
    download: Vec<Spanned<Download>>,
    image: Vec<Image>,
    python: Vec<Python>,
    python_library: Vec<Spanned<PythonLibrary>>,
    package: Vec<Spanned<Package>>,
}

struct File {
    path: PathBuf,
    text: String,
    is_built_in: bool,
}

impl File {
    fn read(path: PathBuf) -> Result<Self, LoadError> {
        let read = || {
            let mut bytes = Vec::new();
            fs::File::open(&path)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
            if bytes.len() as u64 > MAX_FILE_SIZE {
                return Err(io::Error::other("a profile file holds at most 1 MiB"));
            }
            String::from_utf8(bytes)
                .ok()
                .filter(|text| !text.contains('\0'))
                .ok_or_else(|| io::Error::other("not UTF-8; save it again in that encoding"))
        };
        match read() {
            Ok(text) => Ok(Self { path, text, is_built_in: false }),
            Err(error) => Err(LoadError::unreadable(&path, &error)),
        }
    }

    fn error(&self, span: Option<Range<usize>>, reason: impl Into<String>) -> LoadError {
        let before = span.and_then(|span| self.text.get(..span.start));
        let line = before.map(|text| text.matches('\n').count() + 1);
        LoadError { path: self.path.clone(), line, reason: reason.into() }
    }

    fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, LoadError> {
        toml::from_str(&self.text).map_err(|error| self.error(error.span(), error.message()))
    }

    fn tables(&self) -> Result<Tables, LoadError> {
        // Read on its own first: a later format's rows would fail with a less useful message.
        #[derive(Deserialize)]
        struct Header {
            format: Option<Spanned<u32>>,
        }
        match self.parse::<Header>()?.format {
            Some(format) if !(1..=FORMAT).contains(format.get_ref()) => Err(self.error(
                Some(format.span()),
                format!("this gpusetup reads formats 1 to {FORMAT}, not {format}; update gpusetup"),
            )),
            _ => self.parse().and_then(|tables| self.with_scripts(tables)),
        }
    }

    /// Reads the check script of each library, which lies beside this file.
    fn with_scripts(&self, mut tables: Tables) -> Result<Tables, LoadError> {
        for row in &mut tables.python_library {
            let Some(name) = &row.get_ref().check else { continue };
            let path = self.path.with_file_name(name);
            let built_in =
                BUILT_IN.iter().find(|(own, _)| self.is_built_in && path == Path::new(own));
            let text = match built_in {
                Some(&(_, text)) => text.to_owned(),
                None if path.is_file() => Self::read(path)?.text,
                None => {
                    return Err(self.error(
                        Some(row.span()),
                        format!("its check script, {}, is missing", path.display()),
                    ));
                }
            };
            row.get_mut().script = Some(text);
        }
        Ok(tables)
    }
}

impl Tables {
    fn check(
        &self,
        file: &File,
        soc_ids: &[String],
        libraries: &[&PythonLibrary],
    ) -> Result<(), LoadError> {
        let modules = self.module.iter().map(|row| (row.span(), vec![&row.get_ref().soc]));
        let series =
            self.series.iter().map(|row| (row.span(), row.get_ref().socs.iter().collect()));
        let releases = (self.release.iter())
            .map(|row| (row.span(), row.get_ref().socs.iter().flatten().collect()));
        for (span, named) in modules.chain(series).chain(releases) {
            if let Some(id) = named.into_iter().find(|id| !soc_ids.contains(id)) {
                return Err(file.error(Some(span), format!("no [[soc]] row has the id {id:?}")));
            }
        }
        // The id becomes a folder that is removed and made again.
        let downloads =
            self.download.iter().filter(|row| !faults::is_plain_name(&row.get_ref().id));
        let ids = downloads.map(|row| (row.span(), "the id must be a plain folder name"));
        let own = (self.python_library.iter()).filter_map(|row| {
            let too_old = (self.format < Some(2))
                .then_some("a library needs `format = 2` at the top of its file");
            Some((row.span(), faults::of_library(row.get_ref()).or(too_old)?))
        });
        let packages = self.package.iter().filter_map(|row| {
            let package = row.get_ref();
            let library =
                libraries.iter().rfind(|library| library.name == package.library).copied();
            let misfit = || faults::of_release(package, library).filter(|_| self.format > Some(1));
            Some((row.span(), faults::of_package(package).or_else(misfit)?))
        });
        let first = ids.chain(own).chain(packages).next();
        first.map_or(Ok(()), |(span, reason)| Err(file.error(Some(span), reason)))
    }
}

/// Puts `new` before `rows`, in place of those with the same key.
fn overlay<Row, Key: PartialEq>(rows: &mut Vec<Row>, new: Vec<Row>, key: impl Fn(&Row) -> Key) {
    rows.retain(|old| new.iter().all(|row| key(row) != key(old)));
    rows.splice(..0, new);
}

fn bare<Row>(rows: Vec<Spanned<Row>>) -> Vec<Row> {
    rows.into_iter().map(Spanned::into_inner).collect()
}

fn user_files(dir: &Path) -> Result<Vec<File>, LoadError> {
    let mut paths = fs::read_dir(dir)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
        .map_err(|error| LoadError::unreadable(dir, &error))?;
    paths.retain(|path| {
        // Editors and macOS leave hidden companions, such as `._board.toml`.
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        is_toml && !hidden && path.is_file()
    });
    paths.sort();
    paths.into_iter().map(File::read).collect()
}

impl Profiles {
    /// The built-in tables, overlaid with every `.toml` file in `user_dir` in order of name.
    pub fn load(user_dir: Option<&Path>) -> Result<Self, LoadError> {
        let mut files: Vec<_> = BUILT_IN
            .iter()
            .filter(|(path, _)| Path::new(path).extension() == Some("toml".as_ref()))
            .map(|&(path, text)| File { path: path.into(), text: text.into(), is_built_in: true })
            .collect();
        if let Some(dir) = user_dir {
            files.extend(user_files(dir)?);
        }
        let tables = files.iter().map(File::tables).collect::<Result<Vec<_>, _>>()?;
        let socs = tables.iter().flat_map(|tables| &tables.soc);
        let soc_ids: Vec<_> = socs.map(|row| row.get_ref().id.clone()).collect();
        let libraries = tables.iter().flat_map(|tables| &tables.python_library);
        let libraries: Vec<_> = libraries.map(Spanned::get_ref).collect();
        files
            .iter()
            .zip(&tables)
            .try_for_each(|(file, tables)| tables.check(file, &soc_ids, &libraries))?;

        let mut profiles = Self::default();
        for tables in tables {
            profiles.add(tables);
        }
        profiles.releases.sort_by(|a, b| a.l4t.cmp(&b.l4t));
        profiles.toolkits.sort_by_key(|toolkit| toolkit.cuda);
        Ok(profiles)
    }

    fn add(&mut self, tables: Tables) {
        overlay(&mut self.socs, bare(tables.soc), |row| row.id.clone());
        overlay(&mut self.modules, bare(tables.module), |row| row.id.clone());
        overlay(&mut self.series, bare(tables.series), |row| row.l4t);
        overlay(&mut self.releases, bare(tables.release), |row| row.l4t.clone());
        overlay(&mut self.toolkits, tables.toolkit, |row| row.cuda);
        overlay(&mut self.gpus, tables.gpu, |row| row.names.clone());
        overlay(&mut self.drivers, tables.driver, |row| row.branch);
        overlay(&mut self.libraries, tables.library, |row| row.names.clone());
        overlay(&mut self.downloads, bare(tables.download), |row| row.id.clone());
        overlay(&mut self.images, tables.image, |row| row.l4t.clone());
        overlay(&mut self.pythons, tables.python, |row| row.from.clone());
        overlay(&mut self.python_libraries, bare(tables.python_library), |row| row.name.clone());
        overlay(&mut self.packages, bare(tables.package), Package::key);
    }
}
