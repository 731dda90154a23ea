//! Packs the patches, the array crate with the crates under it as a workspace of their own, and its
//! Python package into the program, so that an installed gpusetup needs no checkout.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ARRAY: &str = "crates/array";
const PYTHON: &str = "crates/array-python";
/// What a package needs in order to build. Its tests and benchmarks stay behind.
const CARRIED: [&str; 9] =
    ["build.rs", "src", "tables", "libraries", "kernels", "smoke", "examples", "python", "include"];

/// Each file by its path in the pack, and where it is now: a variable of cargo's and a path under that.
/// A whole path would go stale, since cargo does not run this again when the checkout is moved.
struct Pack {
    out_dir: PathBuf,
    files: Vec<(PathBuf, &'static str, PathBuf)>,
}

#[expect(clippy::disallowed_methods, reason = "cargo's own variable")]
fn main() -> Result<()> {
    if !Path::new(ARRAY).is_dir() {
        return Err(
            "`cargo package` leaves out crates/; install from a checkout or with --git".into()
        );
    }
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let mut patches = Pack { out_dir: out_dir.clone(), files: Vec::new() };
    patches.add_tree(Path::new("patches"), Path::new(""))?;
    patches.files.retain(|(name, ..)| name.extension() == Some("patch".as_ref()));
    patches.write("patches.rs")?;

    let mut python = Pack { out_dir: out_dir.clone(), files: Vec::new() };
    let mut needs = manifest(Path::new(PYTHON))?.remove("dependencies").ok_or("no dependencies")?;
    needs["gpusetup-array"]["path"] = "../..".into();
    let needs = Table::from_iter([("dependencies".into(), needs)]);
    python.add_package(Path::new(PYTHON), Path::new("support/gpusetup-array-python"), needs)?;
    python.write("array_python_source.rs")?;

    let mut pack = Pack { out_dir, files: Vec::new() };
    let mut root = manifest(Path::new("."))?;
    let mut workspace = root.remove("workspace").ok_or("no [workspace]")?;
    workspace["members"] = Value::Array(vec!["support/*".into()]);

    for (name, dependency) in workspace["dependencies"].as_table_mut().ok_or("no dependencies")? {
        if let Some(Value::String(path)) = dependency.get_mut("path") {
            let place = format!("support/{name}");
            pack.add_package(Path::new(path), Path::new(&place), Table::new())?;
            *path = place;
        }
    }
    let mut profile = root.remove("profile").ok_or("no [profile]")?;
    // Cargo warns of settings for packages that the smaller workspace lacks.
    profile["dev"].as_table_mut().ok_or("no [profile.dev]")?.remove("package");
    let top_level =
        Table::from_iter([("workspace".into(), workspace), ("profile".into(), profile)]);
    pack.add_package(Path::new(ARRAY), Path::new(""), top_level)?;
    // Cargo prunes it to what the smaller workspace uses, and keeps the versions.
    pack.add_tree(Path::new("Cargo.lock"), Path::new("Cargo.lock"))?;
    pack.write("array_source.rs")
}

fn manifest(dir: &Path) -> Result<Table> {
    let path = dir.join("Cargo.toml");
    println!("cargo::rerun-if-changed={}", path.display());
    Ok(fs::read_to_string(path)?.parse()?)
}

impl Pack {
    fn add_package(&mut self, from: &Path, to: &Path, extra: Table) -> Result<()> {
        let mut manifest = manifest(from)?;
        manifest.remove("dev-dependencies");
        manifest.remove("bench");
        manifest.remove("test");
        let lib = manifest.entry("lib").or_insert(Table::new().into());
        lib.as_table_mut().ok_or("[lib] is no table")?.insert("test".into(), false.into());
        manifest.extend(extra);
        let rewritten = format!("{}.toml", from.display()).replace('/', "-");
        fs::write(self.out_dir.join(&rewritten), manifest.to_string())?;
        self.files.push((to.join("Cargo.toml"), "OUT_DIR", rewritten.into()));

        let mut present = CARRIED.iter().filter(|name| from.join(name).exists());
        present.try_for_each(|name| self.add_tree(&from.join(name), &to.join(name)))
    }

    fn add_tree(&mut self, from: &Path, to: &Path) -> Result<()> {
        println!("cargo::rerun-if-changed={}", from.display());
        if !from.is_dir() {
            self.files.push((to.to_owned(), "CARGO_MANIFEST_DIR", from.to_owned()));
            return Ok(());
        }
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            if !name.as_encoded_bytes().starts_with(b".") && name != "__pycache__" {
                self.add_tree(&from.join(&name), &to.join(&name))?;
            }
        }
        Ok(())
    }

    #[expect(clippy::unnecessary_debug_formatting, reason = "writes string literals")]
    fn write(mut self, file: &str) -> Result<()> {
        self.files.sort();
        let mut list = String::new();
        for (name, dir, path) in &self.files {
            writeln!(
                list,
                r#"({name:?}, include_bytes!(concat!(env!({dir:?}), "/", {path:?}))),"#
            )?;
        }
        Ok(fs::write(self.out_dir.join(file), format!("&[\n{list}]"))?)
    }
}
