//! No bytes may make the reader panic, hang or take much memory.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    gpusetup_scan::scan_bytes("input".as_ref(), bytes, &mut drop);
});
