//! cudarc, whose bindings are those of one CUDA release and fail on a driver that lacks a function.

use gpusetup_profiles::{Cuda, Version};
use gpusetup_toolchain::Target;

use super::{Crate, Graph};

const NAME: &str = "cudarc";
pub(crate) const VARIABLE: &str = "CUDARC_CUDA_VERSION";
/// It has no bindings for an earlier one.
pub(super) const OLDEST: Cuda = Cuda { major: 11, minor: 4 };
const FROM_NVCC: &str = "cuda-version-from-build-system";

/// Before this release it looks up every function as it starts.
const FIRST_LAZY: &str = "0.19.5";

/// A copy that is built for a newer CUDA than the driver.
pub(crate) struct Misfit {
    pub message: String,
    /// Otherwise it fails only if the program calls one of the newer functions.
    pub is_fatal: bool,
}

/// The release in a code such as `12060`.
fn decode(code: &str) -> Option<Cuda> {
    let number: u32 = code.parse().ok().filter(|_| code.len() == 5)?;
    Some(Cuda { major: number / 1000, minor: number % 1000 / 10 })
}

fn by_feature(copy: &Crate) -> Option<Cuda> {
    copy.features.iter().filter_map(|feature| decode(feature.strip_prefix("cuda-")?)).max()
}

pub(super) fn needs_toolkit(graph: &Graph) -> bool {
    let needs = |copy: &Crate| {
        copy.has("dynamic-linking")
            || copy.has("static-linking")
            || (copy.has(FROM_NVCC) && by_feature(copy).is_none() && !copy.has("fallback-latest"))
    };
    graph.copies(NAME).into_iter().any(needs)
}

/// The value to give [`VARIABLE`], if any, and each copy that is too new for a driver.
/// `named` is the user's own value.
pub(super) fn settle(
    graph: &Graph,
    targets: &[Target],
    toolkit: Option<Cuda>,
    named: Option<&str>,
) -> (Option<String>, Vec<Misfit>) {
    let copies = graph.copies(NAME);
    let driver =
        targets.iter().filter_map(|target| target.driver.as_ref()).min_by_key(|driver| driver.cuda);
    let Some(driver) = driver.filter(|_| !copies.is_empty()) else { return (None, Vec::new()) };
    let from_nvcc = |copy: &Crate| toolkit.filter(|_| copy.has(FROM_NVCC));
    // The variable would also override a copy whose release was chosen on purpose.
    let is_open = named.is_none() && copies.iter().all(|copy| by_feature(copy).is_none());
    let is_needed = copies.iter().any(|copy| from_nvcc(copy).is_none_or(|cuda| cuda > driver.cuda));
    let ours =
        (is_open && is_needed).then(|| toolkit.unwrap_or(driver.cuda).min(driver.cuda).max(OLDEST));

    let misfits = copies.iter().filter_map(|copy| {
        let by_variable = named.and_then(decode).or(ours);
        let cuda = by_variable.or_else(|| by_feature(copy)).or_else(|| from_nvcc(copy))?;
        let cure = match by_variable {
            _ if driver.cuda < OLDEST => format!("it has no bindings before CUDA {OLDEST}"),
            Some(_) => format!("set {VARIABLE} to {}", encode(driver.cuda)),
            None => format!("give it the feature cuda-{} instead", encode(driver.cuda)),
        };
        let is_eager = Version::leading(&copy.version) < Version::leading(FIRST_LAZY);
        (cuda > driver.cuda).then(|| Misfit {
            message: format!(
                "cudarc {} is built for CUDA {cuda}, which is newer than {driver}, so it panics on any function that the driver lacks; {cure}",
                copy.version
            ),
            is_fatal: is_eager || cuda.major > driver.cuda.major,
        })
    });
    (ours.map(encode), misfits.collect())
}

fn encode(Cuda { major, minor }: Cuda) -> String {
    (1000 * major + 10 * minor).to_string()
}
