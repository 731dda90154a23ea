//! Identifies the board, its SoC and its GPU.

use gpusetup_profiles::{Profiles, Soc};

use crate::fact::{assigned, name_in};
use crate::{Fact, Machine, Root, Source};

const DEVICE_TREES: [&str; 2] = ["/proc/device-tree", "/sys/firmware/devicetree/base"];

/// What firmware vendors leave in the product name.
const PLACEHOLDERS: [&str; 4] =
    ["to be filled by o.e.m.", "system product name", "default string", "not specified"];

/// A machine of which only the board, the SoC, the GPU and its SM are known.
pub(crate) fn identify(root: &Root, profiles: &Profiles) -> Machine {
    let soc = listed_soc(root, profiles);
    let board = soc.as_ref().and_then(|soc| module(root, profiles, soc.value));
    let board = board.or_else(|| model(root, name_in)).or_else(|| product_name(root));
    let gpu = gpu_name(root);
    let sm = match &soc {
        Some(soc) => Some(Fact::new(soc.value.sm, Source::Table(soc.value.id.clone()))),
        None => gpu.as_ref().or(board.as_ref()).and_then(|name| {
            Some(Fact::new(profiles.sm_of_gpu(&name.value)?, Source::Table(name.value.clone())))
        }),
    };
    let soc = soc.map(|soc| Fact::new(soc.value.id.clone(), soc.source));
    Machine { board, soc: soc.or_else(|| unlisted_soc(root)), gpu, sm, ..Machine::default() }
}

/// What `find` makes of the device tree's `compatible` entries, without their vendor prefix.
fn compatible<T>(root: &Root, find: impl Fn(&[&str]) -> Option<T>) -> Option<Fact<T>> {
    DEVICE_TREES.iter().find_map(|tree| {
        root.fact(format!("{tree}/compatible"), |text| {
            let entries = text.split(['\0', '\n']).filter_map(|entry| entry.rsplit(',').next());
            find(&entries.map(str::trim).collect::<Vec<_>>())
        })
    })
}

/// What `find` makes of the model. Docker hides the device tree; jetson-containers passes a copy.
fn model<T>(root: &Root, find: impl Fn(&str) -> Option<T>) -> Option<Fact<T>> {
    let trees = DEVICE_TREES.iter().map(|tree| format!("{tree}/model"));
    trees.chain(["/tmp/nv_jetson_model".to_owned()]).find_map(|path| root.fact(path, &find))
}

fn listed_soc<'a>(root: &Root, profiles: &'a Profiles) -> Option<Fact<&'a Soc>> {
    let by_id = |text: &str| {
        let text = text.trim();
        let number = match text.strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex, 16),
            None => text.parse(),
        };
        number.map_or_else(|_| profiles.soc(text), |id| profiles.soc_with_chip_id(id))
    };
    let in_sysfs = || {
        root.list("/sys/devices", "soc").into_iter().find_map(|device| {
            // Other vendors number their chips from 1 too.
            let family = root.read(device.join("family"));
            let is_tegra = family.is_none_or(|name| name.trim().starts_with("Tegra"));
            root.fact(device.join("soc_id"), |id| {
                if is_tegra { by_id(id) } else { profiles.soc(id.trim()) }
            })
        })
    };
    compatible(root, |entries| entries.iter().find_map(|entry| profiles.soc(entry)))
        .or_else(in_sysfs)
        .or_else(|| root.fact("/sys/module/tegra_fuse/parameters/tegra_chip_id", by_id))
}

/// A Tegra that has no row yet. Its name is a fact even though its SM is not.
fn unlisted_soc(root: &Root) -> Option<Fact<String>> {
    let is_soc =
        |entry: &&&str| entry.strip_prefix("tegra").is_some_and(|id| id.parse::<u32>().is_ok());
    compatible(root, |entries| entries.iter().find(is_soc).map(|entry| (*entry).to_owned()))
}

fn module(root: &Root, profiles: &Profiles, soc: &Soc) -> Option<Fact<String>> {
    compatible(root, |entries| Some(profiles.module_compatible_with(soc, entries)?.name.clone()))
        .or_else(|| model(root, |text| Some(profiles.module_with_model(soc, text)?.name.clone())))
}

fn product_name(root: &Root) -> Option<Fact<String>> {
    root.fact("/etc/dgx-release", |text| assigned(text, "DGX_NAME")).or_else(|| {
        root.fact("/sys/class/dmi/id/product_name", |text| {
            let name = name_in(text)?.replace('_', " ");
            (!PLACEHOLDERS.contains(&name.to_lowercase().as_str())).then_some(name)
        })
    })
}

fn gpu_name(root: &Root) -> Option<Fact<String>> {
    root.list("/proc/driver/nvidia/gpus", "").into_iter().find_map(|gpu| {
        root.fact(gpu.join("information"), |text| {
            name_in(text.lines().find_map(|line| line.strip_prefix("Model:"))?)
        })
    })
}
