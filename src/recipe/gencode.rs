//! nvcc's spelling of the chosen code.

use gpusetup_profiles::Sm;

/// The values for `-gencode`: a cubin for each SM, and perhaps PTX.
pub(crate) fn values(sms: &[Sm], ptx: Option<Sm>) -> Vec<String> {
    let cubins = sms.iter().map(|sm| (sm, sm.to_string()));
    let codes = cubins.chain(ptx.iter().map(|sm| (sm, sm.virtual_name())));
    codes.map(|(sm, code)| format!("arch={},code={code}", sm.virtual_name())).collect()
}

/// Spelled out, since CuPy's own `current` gives a Nano only PTX.
pub(crate) fn for_cupy(sms: &[Sm], ptx: Option<Sm>) -> (&'static str, String) {
    ("CUPY_NVCC_GENERATE_CODE", values(sms, ptx).join(";"))
}
