//! A CUDA compiler and the options that select its output.

use std::fmt;
use std::path::PathBuf;

use gpusetup_profiles::{CompilerKind, Cuda, Download, Profiles, Sm};

/// A compiler that fits a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiler {
    /// Which of NVIDIA's it is.
    pub kind: CompilerKind,
    /// Its release.
    pub cuda: Cuda,
    /// What tells it from other builds of that release.
    pub build: String,
    /// The program or library.
    pub path: PathBuf,
    /// The g++ for nvcc.
    pub host_compiler: Option<PathBuf>,
    /// What must be fetched before it exists, and the folder for that.
    pub missing: Option<(Download, PathBuf)>,
}

/// What one run of a compiler makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// Machine code for this GPU.
    Cubin(Sm),
    /// PTX for this GPU and later ones.
    Ptx(Sm),
}

impl Compiler {
    /// The options that make `code`. C++14 is the newest that JetPack 4's nvcc knows.
    pub fn flags(&self, code: Code) -> Vec<String> {
        let (output, arch) = match code {
            Code::Cubin(sm) => ("-cubin", sm.to_string()),
            Code::Ptx(sm) => ("-ptx", sm.virtual_name()),
        };
        let mut flags = vec![format!("-arch={arch}")];
        flags.extend((self.kind != CompilerKind::Ptxas).then(|| "-std=c++14".to_owned()));
        if self.kind == CompilerKind::Nvcc {
            flags.extend([output, "-Wno-deprecated-gpu-targets"].map(str::to_owned));
        }
        flags
    }

    /// Whether it reads this version of PTX, as the driver of its release does.
    pub fn reads_ptx(&self, version: (u16, u16), profiles: &Profiles) -> bool {
        profiles.driver_reads_ptx(self.cuda, &version.into())
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.cuda)
    }
}
