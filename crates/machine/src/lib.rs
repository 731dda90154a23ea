//! Facts about a machine, each with its source, read from the files under any root.
//!
//! Nothing here runs a program or loads the driver, so a build script may use it.
//!
//! Internal to gpusetup: its interface may change in any release.

mod board;
mod driver;
mod environment;
mod fact;
mod l4t;
mod memory;
mod root;
mod toolkit;

use gpusetup_profiles::{Cuda, Profiles, Sm, Version};

pub use environment::Environment;
pub use fact::{Fact, Source};
pub use l4t::{packaged_l4t, packaged_version};
pub use memory::Memory;
pub use root::{Root, Touched, Unreadable};
pub use toolkit::{InstalledToolkit, toolkit_version};

/// What is known of one machine. `None` means unknown, or that the fact does not apply.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// The board's name for people.
    pub board: Option<Fact<String>>,
    /// The Tegra SoC, such as `tegra194`.
    pub soc: Option<Fact<String>>,
    /// The GPU's name.
    pub gpu: Option<Fact<String>>,
    /// The GPU's architecture.
    pub sm: Option<Fact<Sm>>,
    /// The L4T release.
    pub l4t: Option<Fact<Version>>,
    /// The JetPack that holds that release.
    pub jetpack: Option<Fact<Version>>,
    /// The toolkit that `/usr/local/cuda` selects.
    pub cuda: Option<Fact<Cuda>>,
    /// Every toolkit in a standard place, newest first.
    pub toolkits: Vec<InstalledToolkit>,
    /// The toolkit that comes with the L4T release, installed or not.
    pub stock_cuda: Option<Fact<Cuda>>,
    /// The newest CUDA that the driver supports.
    pub driver_cuda: Option<Fact<Cuda>>,
    /// The driver's library, as a path under the root.
    pub driver_library: Option<std::path::PathBuf>,
    /// The version of Linux.
    pub kernel: Option<Version>,
    /// The operating system's name.
    pub os: Option<Fact<String>>,
    /// The kind of container, when the root is one.
    pub container: Option<Fact<String>>,
    /// The memory and its limits.
    pub memory: Option<Memory>,
}

impl Machine {
    /// Either sign is enough: a mounted image has no device tree, and a container may lack L4T.
    pub fn is_jetson(&self) -> bool {
        self.soc.is_some() || self.l4t.is_some()
    }

    /// Reads the facts from the files under `root`.
    pub fn read(root: &Root, profiles: &Profiles) -> Self {
        let hardware = board::identify(root, profiles);
        let soc = hardware.soc.as_ref().and_then(|soc| profiles.soc(&soc.value));
        let l4t = l4t::release(root);
        let release = l4t.as_ref().map(|fact| &fact.value);
        let of_release = |l4t| Source::Table(format!("L4T {l4t}"));
        let jetpack = release.and_then(|l4t| {
            Some(Fact::new(profiles.jetpack_of(l4t, soc)?.clone(), of_release(l4t)))
        });
        let stock_cuda =
            release.and_then(|l4t| Some(Fact::new(profiles.stock_cuda(l4t)?, of_release(l4t))));

        let driver_library = driver::library(root);
        // A Jetson's driver is part of L4T, and its kernel module has numbers of its own.
        let driver_cuda = if hardware.soc.is_some() || l4t.is_some() {
            let is_credible =
                release.zip(soc).is_none_or(|(l4t, soc)| profiles.release_runs_on(l4t, soc.sm));
            stock_cuda.clone().filter(|_| driver_library.is_some() && is_credible)
        } else {
            driver::level_of_kernel_module(root, profiles)
        };

        Self {
            l4t,
            jetpack,
            cuda: toolkit::selected(root),
            toolkits: toolkit::installed(root),
            stock_cuda,
            driver_cuda,
            driver_library,
            kernel: root
                .read("/proc/sys/kernel/osrelease")
                .and_then(|text| Version::leading(&text)),
            os: root.fact("/etc/os-release", |text| fact::assigned(text, "PRETTY_NAME")),
            container: container(root),
            memory: Memory::read(root),
            ..hardware
        }
    }

    /// The L4T release, unless it cannot run on this GPU: images and scripts make the file up.
    pub fn credible_l4t(&self, profiles: &Profiles) -> Option<&Version> {
        let l4t = &self.l4t.as_ref()?.value;
        self.sm.as_ref().is_none_or(|sm| profiles.release_runs_on(l4t, sm.value)).then_some(l4t)
    }

    /// Takes in what the running driver said, which outranks the files.
    pub fn learn_from_driver(&mut self, cuda: Cuda, gpu: Option<(String, Sm)>) {
        self.driver_cuda = Some(Fact::new(cuda, Source::Driver));
        if let Some((name, sm)) = gpu {
            self.gpu = Some(Fact::new(name, Source::Driver));
            self.sm = Some(Fact::new(sm, Source::Driver));
        }
    }
}

fn container(root: &Root) -> Option<Fact<String>> {
    [("/.dockerenv", "Docker"), ("/run/.containerenv", "Podman")]
        .into_iter()
        .find_map(|(marker, kind)| root.fact(marker, |_| Some(kind.to_owned())))
}
