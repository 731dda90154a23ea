//! Lists the files in `tables/` and `libraries/`, so that a new one needs no code.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

#[expect(clippy::disallowed_methods, reason = "cargo's own variable")]
#[expect(clippy::unnecessary_debug_formatting, reason = "writes string literals")]
fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = Vec::new();
    for dir in ["tables", "libraries"] {
        println!("cargo::rerun-if-changed={dir}");
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            paths.extend(Some(entry.path()).filter(|path| path.is_file() && !is_hidden));
        }
    }
    paths.sort();
    let mut list = String::new();
    for path in paths {
        writeln!(
            list,
            r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#
        )?;
    }
    let out_dir = std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    Ok(fs::write(Path::new(&out_dir).join("built_in.rs"), format!("&[\n{list}]"))?)
}
