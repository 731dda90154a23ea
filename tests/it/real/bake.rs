//! `gpusetup bake` with the ptxas that it fetches.

use crate::support::nvidia::{self, listed_code};
use crate::support::{GPUSETUP, device_code, run, write};

#[test]
fn a_fetched_ptxas_adds_cubins_that_cuobjdump_lists() {
    let dir = tempfile::tempdir().unwrap();
    let [input, baked] = ["in.fatbin", "out.fatbin"].map(|name| dir.path().join(name));
    write(&input, device_code::fatbin(&[], &[device_code::ptx("70", "6.5")]));
    let mut bake = nvidia::command(GPUSETUP);
    run(bake.args(["bake", "--arch", "72,87", "-o"]).arg(&baked).arg(&input)).exits(0);
    assert_eq!(listed_code(&baked), ["sm_70.ptx", "sm_72.cubin", "sm_87.cubin"]);
}
