//! What to tell the user of a module that cannot be baked.

use gpusetup_profiles::Sm;

use crate::inspect::baking::Obstacle;

pub(crate) struct Advice {
    /// A name for programs.
    pub id: &'static str,
    pub reason: String,
    /// What to do instead.
    pub fix: String,
}

pub(crate) fn advice(obstacle: &Obstacle, sm: Sm) -> Advice {
    let rebuild = format!("rebuild it with `gpusetup build --arch {sm} -- COMMAND`");
    let rebuild_or_warm =
        format!("{rebuild}, or fill the driver's cache with `gpusetup warm -- PROGRAM`");
    let (id, reason, fix) = match obstacle {
        Obstacle::NoPtx => (
            "no-ptx",
            format!("there is no PTX for {sm} or an earlier GPU"),
            format!("install a build made for {sm}, or {rebuild}"),
        ),
        Obstacle::PtxTooNew((major, minor)) => (
            "ptx-too-new",
            format!(
                "it is PTX {major}.{minor}, too new for any ptxas here whose code the driver loads"
            ),
            format!(
                "let gpusetup fetch a newer ptxas if it was kept from that, install a build for an older CUDA, or {rebuild}"
            ),
        ),
        Obstacle::UnloadableCubin(cuda) => (
            "unloadable-cubin",
            format!("it has a cubin from CUDA {cuda}, which the driver would pick and cannot load"),
            format!("install a build for an older CUDA, or {rebuild}"),
        ),
        Obstacle::Relocatable => (
            "relocatable",
            "it is relocatable code, which is linked with other modules before it runs".to_owned(),
            rebuild_or_warm,
        ),
        Obstacle::Text => (
            "ptx-as-text",
            "the PTX is plain text, with no fatbin to add a cubin to".to_owned(),
            format!(
                "for candle, use `gpusetup build --arch {sm} PROJECT`; otherwise fill the driver's cache with `gpusetup warm -- PROGRAM`"
            ),
        ),
        Obstacle::NotLinked => (
            "not-linked",
            "it is in an object or a static library".to_owned(),
            "link it, and bake the program or shared library".to_owned(),
        ),
        Obstacle::Pinned => (
            "pinned",
            "the file's own code finds the fatbin, so that cannot move or grow".to_owned(),
            rebuild_or_warm,
        ),
        Obstacle::Nested => (
            "nested",
            "it is in an archive inside the wheel".to_owned(),
            "take that archive out, and bake it on its own".to_owned(),
        ),
        Obstacle::Layout(why) => {
            ("layout", format!("the file's layout is not understood: {why}"), rebuild_or_warm)
        }
        Obstacle::Unreadable(why) => {
            ("unreadable", format!("the PTX cannot be used: {why}"), rebuild_or_warm)
        }
        Obstacle::Rejected(why) => ("rejected", format!("ptxas rejects the PTX: {why}"), rebuild),
    };
    Advice { id, reason, fix }
}
