//! Sees from outside whether a process uses the GPU.

use std::fmt::Display;
use std::fs;

use serde::{Deserialize, Serialize};

use crate::sys::files;

/// Parts of the names of GPU device files: on desktops and Thor, and on earlier Jetsons.
const DEVICE_FILES: [&str; 4] = ["/dev/nvidia", "/dev/nvhost-", "/dev/nvgpu/", "/dev/dxg"];

/// How far a process has gone with the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Contact {
    #[default]
    None,
    /// It has loaded the CUDA driver and opened the GPU.
    Opened,
    /// It has a context. Only a desktop driver shows this, by mapping `/dev/nvidia-uvm`.
    Context,
}

impl Contact {
    pub(crate) fn of(pid: impl Display) -> Self {
        let has_gpu_open = files::entries(format!("/proc/{pid}/fd"))
            .filter_map(|descriptor| fs::read_link(descriptor).ok())
            .any(|file| DEVICE_FILES.iter().any(|name| file.to_string_lossy().contains(name)));
        if !has_gpu_open {
            return Self::None;
        }
        let maps = mappings(pid);
        match (maps.contains("/libcuda.so"), maps.contains("/dev/nvidia-uvm")) {
            (false, _) => Self::None,
            (true, false) => Self::Opened,
            (true, true) => Self::Context,
        }
    }
}

/// The list of the libraries and devices that a process has mapped.
pub(crate) fn mappings(pid: impl Display) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/maps")).unwrap_or_default()).into_owned()
}
