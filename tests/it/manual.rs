//! The manual's links.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let listed = |folder: &str| fs::read_dir(Path::new(CHECKOUT).join(folder)).unwrap();
    let files = ["", "docs", "docs/guides", "patches"].into_iter().flat_map(listed);
    let paths = files.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect()
}

/// As GitHub makes it of a heading.
fn anchor(heading: &str) -> String {
    let kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    heading.chars().filter(kept).collect::<String>().trim().replace(' ', "-").to_lowercase()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let has_heading =
        |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
    target.exists() && (heading.is_empty() || fs::read_to_string(target).is_ok_and(has_heading))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (link, mut count, mut broken) = (Regex::new(r"\]\(([^:)\s]+)\)").unwrap(), 0, Vec::new());
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            count += 1;
            if !leads_somewhere(&page, &found[1]) {
                broken.push(format!("{}: {}", page.display(), &found[1]));
            }
        }
    }
    assert!(count > 100 && broken.is_empty(), "of {count} links: {broken:#?}");
}
