//! Wheel files: their names, and the lists inside them.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use zip::ZipArchive;

use super::distribution::{normal_name, recorded};
use crate::sys::failure::{Failure, OnPath, Result};

/// The list of the largest wheels has a few megabytes.
const MAX_RECORD: u64 = 32 << 20;

/// The wheels at `place`, which is one or a folder of them.
pub(crate) fn at(place: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(place).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = entries.chain([place.to_owned()]).collect();
    paths.retain(|path| path.extension() == Some("whl".as_ref()) && path.is_file());
    paths.sort();
    paths
}

pub(super) fn only_one_at(place: &Path) -> Result<PathBuf> {
    <[_; 1]>::try_from(at(place)).map(|[wheel]| wheel).map_err(|found| {
        Failure::failed(format!(
            "{} should hold one wheel, and holds {}",
            place.display(),
            found.len()
        ))
    })
}

pub(super) fn distribution_name(wheel: &Path) -> String {
    let file = wheel.file_name().unwrap_or_default().to_string_lossy();
    normal_name(file.split('-').next().unwrap_or_default())
}

/// Whether a member with this name is the list of a wheel's files.
pub(crate) fn is_record(name: &str) -> bool {
    name.split_once('/').is_some_and(|(dir, file)| dir.ends_with(".dist-info") && file == "RECORD")
}

/// `record` with the hash and size of some files replaced, and all else as it was.
pub(crate) fn with_new_hashes(record: &str, files: &HashMap<String, (String, u64)>) -> String {
    let renewed = |line: &str| {
        let field = line.rsplitn(3, ',').nth(2)?;
        let quoted = field.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        let (hash, size) =
            files.get(&quoted.map_or(field.to_owned(), |name| name.replace("\"\"", "\"")))?;
        Some(format!("{field},{hash},{size}{}", &line[line.trim_end().len()..]))
    };
    record
        .split_inclusive('\n')
        .map(|line| renewed(line).unwrap_or_else(|| line.to_owned()))
        .collect()
}

pub(crate) fn record(wheel: &Path) -> Result<String> {
    let read = || {
        let mut archive = ZipArchive::new(BufReader::new(File::open(wheel)?))?;
        for index in 0..archive.len() {
            let member = archive.by_index(index)?;
            if is_record(&String::from_utf8_lossy(member.name_raw())) {
                return io::read_to_string(member.take(MAX_RECORD));
            }
        }
        Err(io::Error::other("it has no RECORD, so it is no wheel"))
    };
    read().on_path("read", wheel)
}

/// The files that it puts into a site, by their paths there.
pub(super) fn contents(wheel: &Path) -> Result<Vec<PathBuf>> {
    let in_site = |(name, _): (&str, &str)| {
        let moved =
            [".data/purelib/", ".data/platlib/"].iter().find_map(|dir| name.split_once(dir));
        let path = Path::new(moved.map_or(name, |(_, below)| below));
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        (is_inside && !name.is_empty()).then(|| path.to_owned())
    };
    Ok(recorded(&record(wheel)?).filter_map(in_site).collect())
}

/// Whether an installed package, by its `RECORD`, came from this very wheel.
pub(crate) fn is_origin_of(wheel: &Path, installed_record: &str) -> bool {
    let installed: HashSet<_> = recorded(installed_record).collect();
    // pip moves what is under `.data`.
    let stays = |(name, hash): &(&str, &str)| {
        !hash.is_empty()
            && name
                .split('/')
                .next()
                .is_some_and(|top| Path::new(top).extension() != Some("data".as_ref()))
    };
    record(wheel)
        .is_ok_and(|own| recorded(&own).filter(stays).all(|file| installed.contains(&file)))
}
