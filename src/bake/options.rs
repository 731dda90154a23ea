//! The options that nvcc stores with PTX for whoever assembles it.
//!
//! They come from the user's file, and ptxas has options that read and write other files, so only
//! known ones are passed on.

use crate::inspect::baking::Obstacle;

#[derive(Clone, Copy)]
enum Use {
    Keep,
    KeepWithValue,
    /// It changes only what ptxas prints.
    Drop,
    Relocatable,
}

/// Names without their dashes, since ptxas takes a long and a short one for each.
const KNOWN: [(Use, &str); 4] = [
    (
        Use::Keep,
        "g device-debug lineinfo generate-line-info dont-merge-basicblocks no-bb-merge return-at-end \
         ret-end suppress-debug-info sp-bounds-check disable-optimizer-constants \
         disable-optimizer-consts legacy-bar-warp-wide-behavior optimize-float-atomics opt-fp-atomics \
         override-directive-values make-errors-visible-at-exit O0 O1 O2 O3 O4",
    ),
    (
        Use::KeepWithValue,
        "O opt-level maxrregcount fmad dlcm def-load-cache dscm def-store-cache flcm force-load-cache \
         fscm force-store-cache allow-expensive-optimizations maxntid minnctapersm regUsageLevel \
         register-usage-level func-maxrregcount device-function-maxrregcount pic \
         position-independent-code",
    ),
    (Use::Drop, "v verbose w disable-warnings Werror warning-as-error m64"),
    (Use::Relocatable, "c compile-only ewp extensible-whole-program"),
];

fn use_of(name: &str) -> Option<Use> {
    let listed = KNOWN.iter().find(|(_, names)| names.split(' ').any(|known| known == name));
    let is_about_warnings = name.starts_with("warn-") || name.ends_with("-warning");
    listed.map(|(usage, _)| *usage).or(is_about_warnings.then_some(Use::Drop))
}

/// The arguments that make ptxas do what the driver would have done.
pub(super) fn for_ptxas(stored: &str) -> Result<Vec<String>, Obstacle> {
    let (mut words, mut arguments) = (stored.split_whitespace(), Vec::new());
    while let Some(word) = words.next() {
        let unknown = || Obstacle::Unreadable(format!("it has the unknown ptxas option {word}"));
        let (option, value) = word.split_once('=').map_or((word, None), |(o, v)| (o, Some(v)));
        let name = option.strip_prefix('-').ok_or_else(unknown)?.trim_start_matches('-');
        match (use_of(name).ok_or_else(unknown)?, value) {
            (Use::Relocatable, _) => return Err(Obstacle::Relocatable),
            (Use::Drop, _) => {}
            (Use::Keep, _) => arguments.push(word.to_owned()),
            (Use::KeepWithValue, value) => {
                let value = value.or_else(|| words.next()).ok_or_else(unknown)?;
                arguments.push(format!("{option}={value}"));
            }
        }
    }
    Ok(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_changes_the_code_is_kept_and_what_is_unknown_is_refused() {
        // As nvcc 12.6 stores them.
        let stored =
            "-dlcm=cg -v -O1  --fmad false -maxrregcount=32 --generate-line-info -warn-spills";
        assert_eq!(
            for_ptxas(stored).unwrap(),
            ["-dlcm=cg", "-O1", "--fmad=false", "-maxrregcount=32", "--generate-line-info"]
        );
        assert_eq!(for_ptxas("--compile-only  "), Err(Obstacle::Relocatable));
        for stored in
            ["-o x", "--options-file=x", "other.ptx", "-g x", "--fmad", "-", "-arch=sm_52"]
        {
            assert!(matches!(for_ptxas(stored), Err(Obstacle::Unreadable(_))), "{stored}");
        }
    }
}
