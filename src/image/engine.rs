//! The programs that build and run images.

use std::path::PathBuf;

use clap::ValueEnum;
use gpusetup_toolchain::Host;

use super::Base;
use crate::failure::{Failure, Result};
use crate::invocation::Invocation;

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
}

impl Engine {
    /// The named one, or the first that is installed. A plan that is only printed needs none.
    pub(crate) fn find(host: &Host, named: Option<EngineKind>, must_exist: bool) -> Result<Self> {
        let kinds = named.as_ref().map_or(EngineKind::value_variants(), std::slice::from_ref);
        let found =
            kinds.iter().find_map(|&kind| Some(Self { kind, program: host.program(kind.name())? }));
        let kind = named.unwrap_or(EngineKind::Docker);
        found.or((!must_exist).then(|| Self { kind, program: kind.name().into() })).ok_or_else(
            || {
                let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
                let package = if kind == EngineKind::Docker { "docker.io" } else { kind.name() };
                Failure::cannot(format!(
                    "building an image needs {}, and there is none",
                    names.join(" or ")
                ))
                .hint(format!("run `sudo apt install {package}`"))
            },
        )
    }

    /// The command without its options.
    pub(crate) fn build(&self, base: &Base) -> Invocation {
        let command = Invocation::new(&self.program);
        match self.kind {
            // BuildKit ignores the default runtime, which is what lends the host's CUDA.
            EngineKind::Docker => {
                command.arg("build").envs(base.borrows_cuda.then_some(("DOCKER_BUILDKIT", "0")))
            }
            // Their own format has no place for the Dockerfile's SHELL.
            EngineKind::Podman => command.args(["build", "--format", "docker"]),
            EngineKind::Buildah => command.args(["bud", "--format", "docker"]),
        }
    }

    /// The command that starts the image with the GPU. buildah's images are podman's too.
    pub(crate) fn run(&self, base: &Base, tag: &str) -> Invocation {
        let (program, gpu): (_, &[&str]) = match self.kind {
            EngineKind::Docker if base.jetpack.is_none() => ("docker", &["--gpus", "all"]),
            // `--gpus` fails on a Jetson. Newer runtimes lend CUDA only when they are asked to.
            EngineKind::Docker if base.borrows_cuda => (
                "docker",
                &["--runtime", "nvidia", "--env", "NVIDIA_REQUIRE_JETPACK=csv-mounts=all"],
            ),
            EngineKind::Docker => ("docker", &["--runtime", "nvidia"]),
            EngineKind::Podman | EngineKind::Buildah => {
                ("podman", &["--device", "nvidia.com/gpu=all", "--group-add", "keep-groups"])
            }
        };
        Invocation::new(program).args(["run", "-it", "--rm"]).args(gpu).args([
            "--network",
            "host",
            tag,
        ])
    }
}
