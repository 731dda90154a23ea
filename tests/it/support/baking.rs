//! Programs that register fatbins as nvcc's do, and a stand-in ptxas.

use std::path::Path;

use super::device_code::{self, cubin};
use super::{Sandbox, run};

/// Records its arguments and copies a prepared cubin, after `$BEFORE_PTXAS`.
const PTXAS: &str = r#"
[ "$1" = --version ] && echo "ptxas: Cuda compilation tools, release $RELEASE, V$RELEASE.1" && exit
echo "$@" >> "$HOME/ptxas.log"
for last; do :; done
eval "$BEFORE_PTXAS"
cp "$HOME/${1#-arch=}.cubin" "$last""#;

/// `show` prints the SM of each entry that the runtime would be handed, and then two other values
/// that a rewrite could spoil.
const SHOW: &str = r#"
#include <stdio.h>
struct record { int magic, version; const unsigned char* volatile fatbin; void* rest; };
#define MODULE(name, ...) \
    static const unsigned char name[] __attribute__((section(".nv_fatbin"), aligned(8))) = {__VA_ARGS__}; \
    static struct record name##_record __attribute__((section(".nvFatBinSegment"), aligned(8))) = {0x466243b1, 1, name};
#ifndef BSS
#define BSS 5000
#endif
static volatile char zeros[BSS];
static __thread volatile int local = 7;
static void list(struct record* record) {
    const unsigned char *at = record->fatbin + 16, *end = at + *(const long*)(record->fatbin + 8);
    for (; at < end; at += *(const int*)(at + 4) + *(const long*)(at + 8))
        printf("%s_%d ", *at == 1 ? "compute" : "sm", *(const int*)(at + 28));
    printf("| ");
}
static int sum(void) { int all = 0; for (long i = 0; i < BSS; i++) all += zeros[i]++; return all; }
"#;

impl Sandbox {
    /// A PC with a ptxas of this release.
    pub(crate) fn with_ptxas(release: &str) -> Self {
        let mut sandbox = Self::new();
        sandbox.set("RELEASE", release).script("bin/ptxas", PTXAS);
        for sm in [53, 62, 72, 87] {
            sandbox.write(&format!("home/sm_{sm}.cubin"), cubin(sm, release));
        }
        sandbox
    }

    /// The arguments of each run of the stand-in ptxas.
    pub(crate) fn ptxas_runs(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.path("home/ptxas.log")).unwrap_or_default();
        log.lines().map(str::to_owned).collect()
    }
}

/// Links `fatbins` into a program, or with `-shared` into a library that has `show`.
pub(crate) fn registering(output: &Path, fatbins: &[Vec<u8>], more_source: &str, flags: &[&str]) {
    let (mut modules, mut calls) = (Vec::new(), Vec::new());
    for (index, fatbin) in fatbins.iter().enumerate() {
        let bytes = fatbin.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
        modules.push(format!("MODULE(m{index}, {bytes})"));
        calls.push(format!("list(&m{index}_record);"));
    }
    let (modules, calls) = (modules.join("\n"), calls.concat());
    let source = format!(
        "{SHOW}\n{modules}\n{more_source}
        void show(void) {{ {calls} printf(\"%d %d\\n\", sum(), local); }}
        int main(void) {{ show(); }}"
    );
    device_code::compile(device_code::own_cc(), output, &source, flags);
}

/// A tool of the binutils that go with the compiler.
pub(crate) fn binutil(name: &str) -> std::process::Command {
    let found = run(device_code::own_cc().arg(format!("-print-prog-name={name}"))).exits(0);
    std::process::Command::new(found.stdout.trim())
}
