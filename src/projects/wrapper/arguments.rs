//! Puts the chosen architectures in the place of those on an nvcc command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use gpusetup_profiles::Sm;

const ARCHITECTURE: &str = "-arch --gpu-architecture -code --gpu-code -gencode --generate-code";
const OPTIONS_FILE: &str = "-optf --options-file";
const HOST_COMPILER: &str = "-ccbin --compiler-bindir";
/// Their values may look like options of nvcc's own.
const OPAQUE: &str = "-Xcompiler --compiler-options -Xlinker --linker-options -Xarchive \
    --archive-options -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin -Xcudafe -Xcicc \
    -run-args --run-args";
const OUTPUT: &str = "-o --output-file";
const QUERY: &str = "-V --version -h --help -code-ls --list-gpu-code -arch-ls --list-gpu-arch";
/// These make code for just one architecture.
const PTX_ONLY: &str = "-ptx --ptx -optix-ir --optix-ir";
const CUBIN_ONLY: &str = "-cubin --cubin";
const UNLINKED: &str = "-c --compile -dc --device-c -fatbin --fatbin";
const LTO: &str = "-dlto --dlink-time-opt";
/// Options files may name further ones.
const MAX_DEPTH: usize = 8;

fn is_among(name: &OsStr, list: &str) -> bool {
    list.split(' ').any(|listed| name == listed)
}

/// One argument, or an option with the value that follows it.
#[derive(Debug)]
struct Item {
    name: OsString,
    value: Option<OsString>,
    words: Vec<OsString>,
}

impl Item {
    fn is(&self, list: &str) -> bool {
        is_among(&self.name, list)
    }
}

/// A command line for nvcc.
#[derive(Debug)]
pub(super) struct Arguments(Vec<Item>);

/// Gives the words of an options file, or none if it cannot be read.
pub(super) type ReadFile<'a> = &'a dyn Fn(&OsStr) -> Option<Vec<OsString>>;

impl Arguments {
    pub(super) fn parse(words: Vec<OsString>, read: ReadFile) -> Self {
        Self(items(words, read, MAX_DEPTH))
    }

    fn has(&self, list: &str) -> bool {
        self.0.iter().any(|item| item.is(list))
    }

    /// Whether it only asks nvcc about itself.
    pub(super) fn is_query(&self) -> bool {
        self.0.is_empty() || self.has(QUERY)
    }

    /// The g++ that it names; the last one counts.
    pub(super) fn host_compiler(&self) -> Option<&OsStr> {
        self.0.iter().rfind(|item| item.is(HOST_COMPILER))?.value.as_deref()
    }

    pub(super) fn output(&self) -> Option<&OsStr> {
        self.0.iter().rfind(|item| item.is(OUTPUT))?.value.as_deref()
    }

    /// The same line for `sms` alone, with PTX for `ptx`, and with `host_compiler` if one is given.
    pub(super) fn retarget(
        mut self,
        sms: &[Sm],
        ptx: Option<Sm>,
        host_compiler: Option<&OsStr>,
    ) -> Vec<OsString> {
        let asked = self
            .0
            .iter()
            .filter(|item| item.is(ARCHITECTURE))
            .filter_map(|item| item.value.as_ref());
        let asked = asked.map(|value| value.to_string_lossy()).collect::<Vec<_>>().join(",");
        let asked: Vec<_> = asked.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
        // `90a` stays `90a`: such code uses instructions that plain `90` lacks.
        let as_asked = |sm: &Sm| {
            let levels = asked.iter().filter_map(|word| Some(word.split_once('_')?.1));
            levels
                .filter(|level| level.trim_end_matches(['a', 'f']) == sm.number().to_string())
                .max()
        };
        let level = |sm: &Sm| as_asked(sm).map_or_else(|| sm.number().to_string(), str::to_owned);
        let only = sms.iter().find(|sm| as_asked(sm).is_some()).or(sms.first()).map(level);

        // nvcc takes -dlto with -gencode only when it links objects.
        let has_source = self.0.iter().any(|item| item.name.as_bytes().ends_with(b".cu"));
        let keeps_ir = self.has(UNLINKED)
            && (self.has(LTO) || asked.iter().any(|word| word.starts_with("lto_")));
        let flags: Vec<_> = match only {
            Some(only) if self.has(PTX_ONLY) => vec![format!("-arch=compute_{only}")],
            Some(only) if self.has(CUBIN_ONLY) || (self.has(LTO) && has_source && !keeps_ir) => {
                vec![format!("-arch=sm_{only}")]
            }
            _ => {
                // With both, the link works with -dlto and without.
                let kinds = if keeps_ir { &["sm", "lto"][..] } else { &["sm"] };
                let native = sms.iter().flat_map(|sm| kinds.iter().map(|&kind| (level(sm), kind)));
                let codes = native.chain(ptx.map(|sm| (level(&sm), "compute")));
                codes
                    .map(|(level, kind)| {
                        format!("-gencode=arch=compute_{level},code={kind}_{level}")
                    })
                    .collect()
            }
        };
        self.0.retain(|item| {
            let is_replaced = item.is(ARCHITECTURE)
                || (keeps_ir && item.is(LTO))
                || (host_compiler.is_some() && item.is(HOST_COMPILER));
            !is_replaced
        });
        let host_compiler =
            host_compiler.into_iter().flat_map(|gxx| ["-ccbin".into(), gxx.to_owned()]);
        let rest = self.0.into_iter().flat_map(|item| item.words);
        host_compiler.chain(flags.into_iter().map(OsString::from)).chain(rest).collect()
    }
}

fn items(words: Vec<OsString>, read: ReadFile, depth: usize) -> Vec<Item> {
    let (mut words, mut all) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        let (name, value) =
            (parts.next().unwrap_or_default().to_owned(), parts.next().map(OsStr::to_owned));
        let takes_value = [ARCHITECTURE, OPTIONS_FILE, HOST_COMPILER, OUTPUT, OPAQUE]
            .iter()
            .any(|list| is_among(&name, list));
        let next = (takes_value && value.is_none()).then(|| words.next()).flatten();
        let item = Item {
            name,
            value: value.or(next.clone()),
            words: [word].into_iter().chain(next).collect(),
        };
        // A file that has no bearing on the output stays a file, since it may be very long.
        let bears = |item: &Item| {
            [ARCHITECTURE, HOST_COMPILER, PTX_ONLY, CUBIN_ONLY, LTO]
                .iter()
                .any(|list| item.is(list))
        };
        match unfold(&item, read, depth).filter(|inner| inner.iter().any(bears)) {
            Some(inner) => all.extend(inner),
            None => all.push(item),
        }
    }
    all
}

/// What the options files of this item hold.
fn unfold(item: &Item, read: ReadFile, depth: usize) -> Option<Vec<Item>> {
    let names = item
        .value
        .as_ref()
        .filter(|_| item.is(OPTIONS_FILE))?
        .as_bytes()
        .split(|&byte| byte == b',');
    let depth = depth.checked_sub(1)?;
    let words = names.map(|name| read(OsStr::from_bytes(name))).collect::<Option<Vec<_>>>()?;
    Some(items(words.concat(), read, depth))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Arguments {
        let words = |line: &str| line.split_whitespace().map(OsString::from).collect::<Vec<_>>();
        let read = |name: &OsStr| match name.to_str()? {
            "archs" => Some(words("-DA -arch sm_52")),
            "includes" => Some(words("-Ia")),
            "loop" => Some(words("-optf loop")),
            _ => None,
        };
        Arguments::parse(words(line), &read)
    }

    fn retarget(line: &str, sms: &[u32], ptx: Option<u32>) -> String {
        let sms: Vec<_> = sms.iter().map(|&number| Sm::new(number)).collect();
        let words = parse(line).retarget(&sms, ptx.map(Sm::new), None);
        words.join(" ".as_ref()).into_string().unwrap()
    }

    const ORIN: &str = "-gencode=arch=compute_87,code=sm_87";

    #[test]
    fn every_spelling_is_replaced() {
        for spelling in [
            "",
            "-arch sm_52",
            "-arch=native",
            "--gpu-architecture all-major",
            "--gpu-architecture=compute_52 --gpu-code=sm_52,compute_52",
            "-arch=compute_30 -code sm_30",
            "-gencode arch=compute_35,code=sm_35 -gencode=arch=compute_120,code=compute_120",
            "--generate-code=arch=compute_52,code=[compute_52,sm_52]",
            "--generate-code arch=compute_87,code=\"sm_87,compute_87\"",
        ] {
            assert_eq!(
                retarget(&format!("-c {spelling} a.cu"), &[87], None),
                format!("{ORIN} -c a.cu")
            );
        }
    }

    #[test]
    fn all_else_stays() {
        for line in [
            "-Xcompiler -arch -o -code a.cu",
            "-Darch=x --options-file includes",
            "-optf=loop",
            "-optf gone",
        ] {
            assert_eq!(retarget(line, &[87], None), format!("{ORIN} {line}"));
        }
        assert_eq!(
            retarget("-optf includes,archs a.cu", &[87], None),
            format!("{ORIN} -Ia -DA a.cu")
        );
        assert!(
            parse("--version").is_query()
                && parse("").is_query()
                && !parse("-Xcompiler -V").is_query()
        );
    }

    #[test]
    fn each_kind_of_output_gets_flags_that_nvcc_takes_for_it() {
        for (line, sms, ptx, expected) in [
            ("--ptx -arch=sm_52", &[72, 87][..], None, "-arch=compute_72 --ptx"),
            ("-cubin -arch=sm_87", &[72, 87], Some(87), "-arch=sm_87 -cubin"),
            ("-c -arch=sm_90a", &[90], None, "-gencode=arch=compute_90a,code=sm_90a -c"),
            (
                "-c -arch=sm_90a",
                &[87],
                Some(87),
                &format!("{ORIN} -gencode=arch=compute_87,code=compute_87 -c"),
            ),
            (
                "-dc -dlto -arch=sm_52 a.cu",
                &[87],
                None,
                &format!("{ORIN} -gencode=arch=compute_87,code=lto_87 -dc a.cu"),
            ),
            ("-dlto -arch=sm_52 a.o", &[87], None, &format!("{ORIN} -dlto a.o")),
            ("-dlto a.cu", &[87], None, "-arch=sm_87 -dlto a.cu"),
        ] {
            assert_eq!(retarget(line, sms, ptx), expected);
        }
    }
}
