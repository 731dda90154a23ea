//! Runs a command where aarch64 programs start through qemu.

use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use xshell::Cmd;

/// Only a program that starts after the users are mapped has root's rights in the namespace.
const AWAIT_USERS: &str = r#"until grep -q . /proc/self/uid_map; do sleep 0.1; done; exec "$@""#;
const REGISTER_QEMU: &str = r#"
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec "$@""#;

/// Unless the machine does that already, it takes root: qemu is registered in a user namespace, so
/// nothing changes outside.
pub(crate) fn run(command: Cmd<'_>) -> Result<()> {
    if env::consts::ARCH == "aarch64" || Path::new("/proc/sys/fs/binfmt_misc/qemu-aarch64").exists()
    {
        return Ok(command.run()?);
    }
    let shown = command.to_string();
    eprintln!("$ {shown}");
    let mut child = in_namespace(&command.into()).spawn().context("cannot start unshare")?;
    if let Err(error) = map_users(&mut child) {
        child.kill()?;
        child.wait()?;
        return Err(error.context("registering qemu needs root and user namespaces"));
    }
    ensure!(child.wait()?.success(), "`{shown}` has failed");
    Ok(())
}

fn in_namespace(inner: &Command) -> Command {
    let mut outer = Command::new("unshare");
    outer.args([
        "--user",
        "--mount",
        "sh",
        "-c",
        AWAIT_USERS,
        "sh",
        "sh",
        "-ec",
        REGISTER_QEMU,
        "sh",
    ]);
    outer.arg(inner.get_program()).args(inner.get_args());
    outer.current_dir(inner.get_current_dir().unwrap_or(".".as_ref()));
    for (name, value) in inner.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer
}

/// Container engines need more than the one user that `unshare --map-root-user` gives, and only a
/// process outside the namespace can map those.
fn map_users(child: &mut Child) -> Result<()> {
    let (process, ours) = (format!("/proc/{}", child.id()), fs::read_link("/proc/self/ns/user")?);
    while fs::read_link(format!("{process}/ns/user"))? == ours {
        ensure!(child.try_wait()?.is_none(), "unshare has failed");
        thread::sleep(Duration::from_millis(10));
    }
    for map in ["gid_map", "uid_map"] {
        fs::write(format!("{process}/{map}"), "0 0 65536\n")?;
    }
    Ok(())
}
