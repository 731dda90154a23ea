//! The options that name a target, shared by every command that has one.

use std::path::PathBuf;

use gpusetup_machine::Machine;
use gpusetup_profiles::{Sm, Version};
use gpusetup_toolchain::{Host, Request, Target};

use crate::doctor::survey::capture::NamedRoot;
use crate::inspect::Destination;
use crate::sys::failure::{Failure, Result};
use crate::sys::gpu::{self, probe::Depth};
use crate::sys::invocation::Invocation;

/// A list that clap takes as one value.
type SmList = Vec<Sm>;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Target (default: this machine)")]
pub(super) struct TargetArgs {
    /// The GPU's architecture, such as sm_72, 72 or 7.2; repeat it or use commas for several
    #[arg(long, value_name = "SM", value_parser = Sm::parse_list)]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    arch: Vec<SmList>,
    /// A board, such as nano, tx2, xavier-nx, orin-nano or thor
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    board: Vec<String>,
    /// The board's JetPack, such as 5.1.2, or its L4T release; on its own, every GPU that it runs on
    #[arg(long, value_name = "VERSION", value_parser = Version::of_release)]
    jetpack: Option<Version>,
    /// A board's root file system, mounted or copied here, or a capture of one
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl TargetArgs {
    /// The targets, given the facts of this machine; none if nothing names a GPU.
    pub(super) fn resolve(
        &self,
        host: &Host,
        here: &Machine,
        any_driver: bool,
    ) -> Result<Vec<Target>> {
        let named = self.named_root(host)?.map(|named| named.machine);
        let request = Request {
            sms: self.arch.concat(),
            boards: self.board.clone(),
            jetpack: self.jetpack.clone(),
            machine_is_named: named.is_some(),
            any_driver,
        };
        Ok(request.resolve(named.as_ref().unwrap_or(here), &host.env, &host.profiles)?)
    }

    /// Each target with the system around it: that of `--root`, this machine's own, or a stock one.
    pub(super) fn destinations(
        &self,
        targets: &[Target],
        host: &Host,
        here: &Machine,
    ) -> Result<Vec<Destination>> {
        let named = self.named_root(host)?;
        let destination = |target: &Target| {
            let stock = Destination::stock(target.clone(), &host.profiles);
            // An ARM server may have the same GPU as this PC.
            let is_here = here.sm.as_ref().is_some_and(|sm| sm.value == target.sm)
                && self.jetpack.is_none()
                && (here.is_jetson() || !self.names_gpus());
            match &named {
                Some(NamedRoot { root, machine, .. }) => {
                    stock.with_files_of("that root", root, machine)
                }
                None if is_here => stock.with_files_of("this machine", &host.root, here),
                None => stock,
            }
        };
        Ok(targets.iter().map(destination).collect())
    }

    /// Gives another command these options.
    pub(super) fn pass_to(&self, command: Invocation) -> Invocation {
        let sms = self.arch.concat().into_iter().map(|sm| format!("--arch={sm}"));
        let boards = self.board.iter().map(|board| format!("--board={board}"));
        let jetpack = self.jetpack.iter().map(|jetpack| format!("--jetpack={jetpack}"));
        let root = self.root.iter().flat_map(|dir| ["--root".as_ref(), dir.as_os_str()]);
        command.args(sms.chain(boards).chain(jetpack)).args(root)
    }

    pub(super) fn named_root(&self, host: &Host) -> Result<Option<NamedRoot>> {
        self.root.as_deref().map(|path| NamedRoot::open(path, &host.profiles)).transpose()
    }

    /// Whether options say what the target has installed.
    pub(super) fn names_a_release(&self) -> bool {
        self.jetpack.is_some() || self.root.is_some()
    }

    /// The facts of this machine, unless the options make them irrelevant.
    pub(super) fn here(&self, host: &Host) -> Result<Machine> {
        if self.names_a_release() {
            return Ok(Machine::default());
        }
        Ok(gpu::this_machine(host, Depth::Identity)?.0)
    }

    /// Whether options name the GPUs, so that finding them takes no machine.
    pub(super) fn names_gpus(&self) -> bool {
        !self.arch.is_empty() || !self.board.is_empty()
    }

    pub(super) fn names_a_root(&self) -> bool {
        self.root.is_some()
    }

    /// Refuses to go on without a target.
    pub(super) fn require(&self, targets: Vec<Target>) -> Result<Vec<Target>> {
        if !targets.is_empty() {
            return Ok(targets);
        }
        let (place, hint) = match &self.root {
            Some(dir) => (
                format!("in {}", dir.display()),
                "a mounted image has no device tree, so add --board to --root",
            ),
            None => (
                "on this machine".to_owned(),
                "`gpusetup doctor` shows what was found; in a container, start it with `--runtime nvidia`",
            ),
        };
        Err(Failure::cannot(format!("no target is named, and no GPU that gpusetup knows was found {place}"))
            .hint("name one: --board orin-nano, or --arch sm_87 (Nano sm_53, TX2 sm_62, Xavier sm_72, Orin sm_87, Thor sm_110)")
            .hint(hint))
    }
}
