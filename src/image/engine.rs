//! The programs that build and run images.

use std::path::PathBuf;

use clap::ValueEnum;
use gpusetup_machine::{Root, packaged_version};
use gpusetup_toolchain::Host;

use super::Base;
use crate::sys::{Failure, Invocation, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum EngineKind {
    Docker,
    Podman,
    Buildah,
}

impl EngineKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
            Self::Buildah => "buildah",
        }
    }
}

pub(crate) struct Engine {
    pub kind: EngineKind,
    program: PathBuf,
    /// Whether NVIDIA's runtime lends the host's CUDA only on request.
    must_ask_for_cuda: bool,
}

/// That request. Earlier runtimes lend it unasked, and take this for a requirement that they cannot meet.
const ALL_MOUNTS: &str = "csv-mounts=all";
/// The first releases that know it.
const TAKING_REQUESTS: [(&str, (u16, u16)); 2] =
    [("nvidia-container-toolkit", (1, 10)), ("libnvidia-container0", (0, 11))];

impl Engine {
    /// The named one, or the first that is installed. A plan that is only printed needs none. `board` is
    /// the root of the machine that runs it.
    pub(crate) fn find(
        host: &Host,
        board: &Root,
        named: Option<EngineKind>,
        must_exist: bool,
    ) -> Result<Self> {
        let must_ask_for_cuda = TAKING_REQUESTS.iter().any(|(package, first)| {
            packaged_version(board, package).is_some_and(|version| version >= (*first).into())
        });
        let kinds = named.as_ref().map_or(EngineKind::value_variants(), std::slice::from_ref);
        let found = kinds.iter().find_map(|&kind| Some((kind, host.program(kind.name())?)));
        let kind = named.unwrap_or(EngineKind::Docker);
        let chosen = found.or((!must_exist).then(|| (kind, kind.name().into())));
        chosen.map(|(kind, program)| Self { kind, program, must_ask_for_cuda }).ok_or_else(|| {
            let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
            let package = if kind == EngineKind::Docker { "docker.io" } else { kind.name() };
            Failure::cannot(format!(
                "building an image needs {}, and there is none",
                names.join(" or ")
            ))
            .hint(format!("run `sudo apt install {package}`"))
        })
    }

    /// What the runtime must be asked for, to lend this base the host's CUDA.
    pub(crate) fn mounts(&self, base: &Base) -> Option<&'static str> {
        (base.borrows_cuda && self.must_ask_for_cuda).then_some(ALL_MOUNTS)
    }

    /// The command without its options. It builds on the host's network, since Docker 28's own needs
    /// `iptable_raw`, which JetPack 6's kernel lacks.
    pub(crate) fn build(&self, base: &Base) -> Invocation {
        let command = Invocation::new(&self.program);
        let command = match self.kind {
            // BuildKit ignores the default runtime, which is what lends the host's CUDA.
            EngineKind::Docker => command
                .arg("build")
                .envs(base.borrows_cuda.then_some(("DOCKER_BUILDKIT", "0")))
                .arg("--force-rm"),
            // Their own format has no place for the Dockerfile's SHELL.
            EngineKind::Podman => command.args(["build", "--format", "docker"]),
            EngineKind::Buildah => command.args(["bud", "--format", "docker"]),
        };
        command.args(["--network", "host"])
    }

    /// The command that starts the image with the GPU. buildah's images are podman's too.
    pub(crate) fn run(&self, base: &Base, tag: &str) -> Invocation {
        let (program, gpu): (_, &[&str]) = match self.kind {
            EngineKind::Docker if base.jetpack.is_none() => ("docker", &["--gpus", "all"]),
            // `--gpus` fails on a Jetson.
            EngineKind::Docker => ("docker", &["--runtime", "nvidia"]),
            EngineKind::Podman | EngineKind::Buildah => {
                ("podman", &["--device", "nvidia.com/gpu=all", "--group-add", "keep-groups"])
            }
        };
        let mounts = self
            .mounts(base)
            .map(|all| ["--env".to_owned(), format!("NVIDIA_REQUIRE_JETPACK={all}")]);
        let run = Invocation::new(program).args(["run", "-it", "--rm"]).args(gpu);
        run.args(mounts.into_iter().flatten()).args(["--network", "host", tag])
    }
}
