//! `gpusetup image`: build a container image like l4t-ml, and say how to run it.

use std::path::{Path, PathBuf};

use gpusetup_profiles::Sm;
use gpusetup_toolchain::Host;
use serde_json::{Value, json};

use super::target::TargetArgs;
use super::{output, plan};
use crate::doctor::KnownBoard;
use crate::doctor::survey;
use crate::image::{self, Base, Engine, EngineKind, Extras};
use crate::recipe::image::{Platform, Recipe, Variant};
use crate::sys::Lock;
use crate::sys::Log;
use crate::sys::failure::{Failure, OnPath, Result, Status};
use crate::sys::files;
use crate::sys::interrupt;
use crate::worker::Worker;

const LEND_CUDA: &str = "\
build it with Docker on the board, with CUDA installed there (`sudo apt install nvidia-jetpack`). \
Put \"default-runtime\": \"nvidia\" in /etc/docker/daemon.json, and run `sudo systemctl restart docker`";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// What the image holds
    #[arg(long, default_value = "full")]
    variant: Variant,
    /// The image's name [default: gpusetup:VARIANT-jpJETPACK]
    #[arg(long, value_name = "NAME", value_parser = reference)]
    tag: Option<String>,
    /// The image to start from, with a whole CUDA toolkit [default: NVIDIA's for the JetPack]
    #[arg(long, value_name = "IMAGE", value_parser = reference)]
    base: Option<String>,
    /// Add a wheel, or a package for pip, such as PyTorch; repeat it for several
    #[arg(long, value_name = "WHEEL|PACKAGE")]
    with: Vec<String>,
    /// The index that those packages come from
    #[arg(long, value_name = "URL", requires = "with")]
    index_url: Option<String>,
    /// The program that builds it [default: the first of these that is installed]
    #[arg(long)]
    engine: Option<EngineKind>,
    /// The image's CPU [default: linux/arm64, or with --base this machine's]
    #[arg(long)]
    platform: Option<Platform>,
    /// The gpusetup that goes into the image [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Take the array crate from this build's folder, instead of building it in the image
    #[arg(long, value_name = "DIR")]
    array: Option<PathBuf>,
    /// Print the commands instead of running them
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: TargetArgs,
}

fn reference(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:@".contains(c);
    (text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_plain))
        .then(|| text.to_owned())
        .ok_or("write the name of an image, such as my-image:1")
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let _signals = interrupt::defer();
        let targets =
            self.target.require(self.target.resolve(host, &self.target.here(host)?, false)?)?;
        let base =
            Base::choose(&targets, self.target.names_gpus(), self.base.as_deref(), &host.profiles)?;
        let recipe = self.recipe(base, host)?;
        let mut notes = self.notes(&recipe, host)?;
        let assumed = recipe
            .base
            .jetpack
            .as_ref()
            .filter(|_| targets.iter().any(|target| target.l4t.is_none()));
        notes.extend(assumed.map(|jetpack| {
            format!("JetPack {jetpack} is only the newest for this GPU; if the board has another, name it with --jetpack")
        }));
        output::note(&choices(&recipe, &notes));
        let run = recipe.engine.run(&recipe.base, &recipe.tag);
        let mut fields = json!({ "image": described(&recipe), "run": run, "notes": notes });
        if self.dry_run {
            return plan::print(&recipe.plan(), &[format!("To start it: {run}")], fields, as_json);
        }

        let _lock = Lock::acquire(&host.cache()?.join("image"), plan::announce_wait)?;
        let mut log = Log::start(&host.cache()?.join("logs"))?;
        plan::carry_out(
            &recipe.plan(),
            &mut log,
            &KnownBoard::of_targets(&targets),
            &mut Worker::new(host),
        )
        // It may hold gigabytes of wheels.
        .inspect_err(|_| _ = files::remove_tree(&recipe.context))?;
        if as_json {
            fields["log"] = json!(log.path.to_string_lossy());
            output::json(fields)?;
        } else {
            output::text(&summary(&recipe))?;
        }
        Ok(Status::FINE)
    }

    fn recipe(&self, base: Base, host: &Host) -> Result<Recipe> {
        let absolute = |path: &Path| std::path::absolute(path).on_path("use", path);
        let own = || std::env::current_exe().on_path("find", Path::new("gpusetup itself"));
        let platform =
            self.platform.unwrap_or(if base.is_listed { Platform::Arm64 } else { Platform::HERE });
        let array = self.array.as_deref().map(absolute).transpose()?;
        array.iter().try_for_each(|dir| image::check_array(dir, platform.cpu(), &base))?;
        let jetpack =
            base.jetpack.as_ref().map(|jetpack| format!("-jp{jetpack}")).unwrap_or_default();
        let named = self.target.named_root(host)?;
        let board = named.as_ref().map_or(&host.root, |named| &named.root);
        Ok(Recipe {
            engine: Engine::find(host, board, self.engine, !self.dry_run)?,
            variant: self.variant,
            platform,
            tag: self
                .tag
                .clone()
                .unwrap_or_else(|| format!("gpusetup:{}{jetpack}", self.variant.name())),
            binary: self.binary.as_deref().map_or_else(own, absolute)?,
            array,
            extras: Extras::new(&self.with, self.index_url.as_deref())?,
            context: host.cache()?.join("image/context"),
            base,
        })
    }

    /// What would stop the build is an error, but only a note on a plan, which may be for elsewhere.
    fn notes(&self, recipe: &Recipe, host: &Host) -> Result<Vec<String>> {
        let Recipe { base, engine, platform, binary, .. } = recipe;
        let lends_cuda =
            engine.kind == EngineKind::Docker && survey::docker_defaults_to_nvidia(&host.root);
        let no_cuda = (base.borrows_cuda && !lends_cuda).then(|| {
            Failure::cannot(
                "JetPack 4's base images have no CUDA, and borrow the host's while they build",
            )
            .hint(LEND_CUDA)
        });
        let mut notes = Vec::new();
        // A base of the user's own may well have its CUDA.
        let obstacles = [
            (no_cuda, base.is_listed),
            (image::check_binary(binary, platform.cpu(), base).err(), true),
        ];
        for (failure, is_certain) in obstacles {
            match failure {
                Some(failure) if is_certain && !self.dry_run => return Err(failure),
                Some(failure) => {
                    notes.push(format!("{}: {}", failure.message, failure.hints.join("; ")));
                }
                None => {}
            }
        }
        notes.extend((*platform != Platform::HERE).then(|| {
            "the image is for another CPU, so it builds slowly, under qemu: `sudo apt install qemu-user-static`".to_owned()
        }));
        Ok(notes)
    }
}

fn described(Recipe { base, tag, variant, platform, .. }: &Recipe) -> Value {
    json!({
        "tag": tag,
        "base": base.image,
        "variant": variant.name(),
        "platform": platform.name(),
        "jetpack": base.jetpack,
        "sms": base.sms,
    })
}

fn choices(Recipe { base, engine, platform, .. }: &Recipe, notes: &[String]) -> String {
    let jetpack =
        base.jetpack.as_ref().map(|jetpack| format!(", on JetPack {jetpack}")).unwrap_or_default();
    let rows = [
        ["Target".to_owned(), Sm::join(base.sms.iter().copied(), ", ") + &jetpack],
        ["Base".to_owned(), format!("{}, for {}", base.image, platform.name())],
        ["Engine".to_owned(), engine.kind.name().to_owned()],
    ];
    let notes = notes.iter().map(|note| format!("note: {note}"));
    [output::table(&rows)].into_iter().chain(notes).collect::<Vec<_>>().join("\n")
}

fn summary(Recipe { base, engine, tag, variant, .. }: &Recipe) -> String {
    let jupyter = match variant {
        Variant::Full => {
            "\nJupyterLab has no password. It prints a link with a new token each time:\n    jupyter lab --ip 0.0.0.0 --allow-root"
        }
        Variant::Small => "",
    };
    format!(
        "Built {tag}. By inspection, all the device code that it adds to its base is native for {}.
It has NOT run on a GPU. Start it with:
    {}
and check it in there with:
    gpusetup verify /opt/gpusetup-array && gpusetup verify --python python3{jupyter}",
        Sm::join(base.sms.iter().copied(), ", "),
        engine.run(base, tag)
    )
}
