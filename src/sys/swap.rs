//! How much swap a machine has, and how to add some.

use gpusetup_machine::Root;

/// The command that adds swap on disk, indented as a line of a fix.
pub(crate) const ADD: &str = "  sudo fallocate -l 4G /extra.swap && sudo chmod 600 /extra.swap && sudo mkswap /extra.swap && sudo swapon /extra.swap";

/// The bytes of swap on disk, and in zram.
pub(crate) fn sizes(root: &Root) -> (u64, u64) {
    let table = root.read("/proc/swaps").unwrap_or_default();
    let total = |in_zram: bool| {
        let lines = table.lines().filter(|line| line.starts_with("/dev/zram") == in_zram);
        let sizes = lines.filter_map(|line| line.split_whitespace().nth(2)?.parse::<u64>().ok());
        sizes.fold(0, u64::saturating_add).saturating_mul(1024)
    };
    (total(false), total(true))
}
