//! A real Python with a real pip, and an index of small stand-in packages.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::nvidia::kept;
use super::{Ran, Sandbox, device_code, run, write};

/// Every test of an install has these in its paths.
pub(crate) const ENV: &str = "it's an \"env\"";
const CUPY: &str = include_str!("../../data/python/cupy.py");

/// pip's wheel, and pip and NumPy ready to import.
static REAL: LazyLock<PathBuf> = LazyLock::new(|| {
    let dir = kept("python");
    if !dir.join("done").exists() {
        let pip = |arguments: &str, place| {
            run(Command::new("python3")
                .args(["-m", "pip", "--quiet"])
                .args(arguments.split(' '))
                .arg(dir.join(place)))
            .exits(0)
        };
        pip("download pip==25.3 --dest", "wheels");
        pip("install --upgrade pip==25.3 --target", "pip");
        pip("install --upgrade numpy==2.2.6 --target", "numpy");
        write(&dir.join("done"), "");
    }
    write(&dir.join("hooks/quick_pip.py"), include_str!("../../data/python/quick_pip.py"));
    dir
});

/// What a stand-in for Python says of itself: `facts`, and otherwise what JetPack 5's would.
pub(crate) fn description(facts: &str) -> serde_json::Value {
    let mut all = serde_json::json!({
        "version": "3.8", "cpu": "aarch64", "abi": "", "search_path": [], "destinations": ["/nowhere/site"],
        "installs_for_user": true, "is_virtual": false, "is_externally_managed": false, "pip": "old",
        "has_ensurepip": false, "has_venv": true, "include": "/nowhere", "compilers": [],
    });
    all.as_object_mut()
        .unwrap()
        .extend(serde_json::from_str::<serde_json::Map<_, _>>(facts).unwrap());
    all
}

pub(crate) fn site_of(env: &Path) -> PathBuf {
    fs::read_dir(env.join("lib")).unwrap().next().unwrap().unwrap().path().join("site-packages")
}

/// Lets `INJECT` make a run of that environment's Python go wrong.
pub(crate) fn allow_injection(env: &Path) {
    write(&site_of(env).join("inject.py"), include_str!("../../data/python/inject.py"));
    write(&site_of(env).join("inject.pth"), "import inject\n");
}

/// Each file and folder under `dir` but for Python's caches, with a hash of what it holds.
pub(crate) fn contents(dir: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for entry in
        fs::read_dir(dir).unwrap().flatten().filter(|entry| entry.file_name() != "__pycache__")
    {
        let (path, kind) = (entry.path(), entry.file_type().unwrap());
        if kind.is_dir() {
            found.extend(contents(&path));
        }
        let hash = if kind.is_file() { sha256(&fs::read(&path).unwrap()) } else { String::new() };
        found.insert(path, hash);
    }
    found
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold(String::new(), |text, byte| text + &format!("{byte:02x}"))
}

pub(crate) fn write_wheel(dir: &Path, name: &str, version: &str, files: &[(&str, &[u8])]) {
    write_wheel_needing(dir, name, version, &[], files);
}

pub(crate) fn write_wheel_needing(
    dir: &Path,
    name: &str,
    version: &str,
    needs: &[&str],
    files: &[(&str, &[u8])],
) {
    let needs =
        needs.iter().fold(String::new(), |text, need| text + "Requires-Dist: " + need + "\n");
    let stem = format!("{}-{version}", name.replace('-', "_"));
    let info = |file| format!("{stem}.dist-info/{file}");
    let (metadata, names) = (
        format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"),
        ["METADATA", "WHEEL", "entry_points.txt", "RECORD"].map(info),
    );
    let programs = format!("[console_scripts]\n{name}-{version} = os:getcwd\n");
    let mut members = files.to_vec();
    members.extend([
        (&*names[0], metadata.as_bytes()),
        (&names[1], b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        (&names[2], programs.as_bytes()),
    ]);
    let mut record = format!("{},,\n", names[3]);
    for (member, content) in &members {
        writeln!(record, "{member},sha256={},{}", sha256(content), content.len()).unwrap();
    }
    members.push((&names[3], record.as_bytes()));
    write(&dir.join(format!("{stem}-py3-none-any.whl")), device_code::wheel(&members));
}

impl Sandbox {
    /// An Orin's toolkit, and an index with NumPy 1.21 to 2.2, CuPy's source and its official wheel.
    pub(crate) fn with_python() -> Self {
        let mut sandbox = Self::new();
        run(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(sandbox.path(ENV)))
            .exits(0);
        write(&sandbox.site().join("pip.pth"), REAL.join("pip").to_str().unwrap());
        let hook = format!("{}\nimport quick_pip\n", REAL.join("hooks").display());
        write(&sandbox.site().join("quick_pip.pth"), hook);
        allow_injection(&sandbox.path(ENV));
        let links =
            format!("{} {}", sandbox.path("index").display(), REAL.join("wheels").display());
        let profiles = sandbox.path("profiles");
        sandbox
            .set("PIP_NO_INDEX", "1")
            .set("PIP_FIND_LINKS", links)
            .set("GPUSETUP_PROFILES", profiles);
        sandbox.set("CC", "g++").set("CXX", "g++").set("GPUSETUP_ARCH", "87");

        sandbox.nvcc("root/usr/local/cuda-12.6/bin", "12.6").gxx("g++", 12);
        symlink("cuda-12.6", sandbox.path("root/usr/local/cuda")).unwrap();
        for name in
            "cuda cuda_runtime cuda_profiler_api cublas_v2 cufft curand cusolverDn cusparse nvrtc"
                .split(' ')
        {
            sandbox.write(&format!("root/usr/local/cuda-12.6/include/{name}.h"), "");
        }
        for name in
            "stubs/libcuda libcudart libcublas libcufft libcurand libcusolver libcusparse libnvrtc"
                .split(' ')
        {
            sandbox.write(&format!("root/usr/local/cuda-12.6/lib64/{name}.so"), "");
        }
        sandbox.write("root/proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable: 6000000 kB\n");

        for (name, version) in [
            ("numpy", "1.21.5"),
            ("numpy", "1.26.4"),
            ("numpy", "2.2.6"),
            ("fastrlock", "0.8.3"),
            ("buildtool", "1"),
        ] {
            let files = [format!("{name}/__init__.py"), format!("{name}/of_{version}.txt")];
            write_wheel(
                &sandbox.path("index"),
                name,
                version,
                &[(&files[0], b""), (&files[1], b"")],
            );
        }
        sandbox.cupy_wheel("index", "cupy-cuda12x==13.6.0", &[72, 87], "12.9").cupy_source();
        sandbox
    }

    /// The stand-in for CuPy, with these cubins in its three modules.
    pub(crate) fn cupy_wheel(
        &self,
        dir: &str,
        requirement: &str,
        sms: &[u32],
        cuda: &str,
    ) -> &Self {
        let cubins: Vec<_> = sms.iter().map(|&sm| device_code::cubin(sm, cuda)).collect();
        let path = self.path("module.so");
        device_code::link(
            &path,
            &device_code::fatbin(&cubins, &[]),
            ".nv_fatbin",
            "",
            &["-shared"],
        );
        let (module, (name, version)) =
            (fs::read(path).unwrap(), requirement.split_once("==").unwrap());
        let own = format!("cupy/of_{version}.txt");
        let mut files = vec![("cupy/__init__.py", CUPY.as_bytes()), (&own, b"")];
        files.extend(
            ["cupy/cub.so", "cupy/thrust.so", "cupy/_generator_api.so", "cupy/cudnn.so"]
                .map(|file| (file, &*module)),
        );
        write_wheel(&self.path(dir), name, version, &files);
        self
    }

    /// A source distribution of 13.6.0, which the tables then name as the newest release.
    fn cupy_source(&self) {
        for sm in [72, 87] {
            self.cupy_wheel(&format!("home/built/sm_{sm}"), "cupy==13.6.0", &[sm], "12.6");
        }
        self.write("cupy-13.6.0/backend.py", include_str!("../../data/python/backend.py"))
            .write("cupy-13.6.0/note.txt", "plain\n")
            .write(
                "cupy-13.6.0/pyproject.toml",
                "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
            );
        run(self.command("tar").args(["-czf", "index/cupy-13.6.0.tar.gz", "cupy-13.6.0"])).exits(0);
        let hash = sha256(&fs::read(self.path("index/cupy-13.6.0.tar.gz")).unwrap());
        let row = |version, python| {
            format!(
                "[[package]]\nlibrary = 'cupy'\nversion = '{version}'\npython = {python}\ncuda = ['12.0', '12.9']\nnumpy = '>=1.22'\n"
            )
        };
        let rest = format!(
            "requires = ['fastrlock']\nwheels = [{{ name = 'cupy-cuda12x', cuda = ['12.0', '12.9'], cpus = ['aarch64', 'x86_64'] }}]\n\
             source = {{ sha256 = '{hash}', requires = ['buildtool==1'], optional_modules = ['cudnn', 'nccl'], \
             memory_mib = 2000, further_job_mib = 1000, disk_mib = 1 }}\n"
        );
        let hidden = ["14.2.0", "14.3.0"].map(|version| row(version, "['2.0', '2.1']")).concat();
        self.write("profiles/cupy.toml", hidden + &row("13.6.0", "['3.9', '3.99']") + &rest);
    }

    pub(crate) fn python(&self) -> PathBuf {
        self.path(ENV).join("bin/python")
    }

    /// Such as `3.11`.
    pub(crate) fn python_version(&self) -> String {
        self.site().parent().unwrap().to_str().unwrap().rsplit("python").next().unwrap().to_owned()
    }

    /// Such as `x86_64`. Under qemu, it is not the CPU that the tests were built for.
    pub(crate) fn python_cpu(&self) -> String {
        let script = "import platform; print(platform.machine(), end='')";
        run(self.command(self.python()).args(["-c", script])).exits(0).stdout
    }

    pub(crate) fn site(&self) -> PathBuf {
        site_of(&self.path(ENV))
    }

    /// Installs from the index with pip alone, as the user once did.
    pub(crate) fn pip_install(&self, requirements: &str) -> &Self {
        run(self
            .command(self.python())
            .args(["-m", "pip", "install", "--no-compile"])
            .args(requirements.split(' ')))
        .exits(0);
        self
    }

    /// Makes the real NumPy importable, which the checks on the GPU need.
    pub(crate) fn real_numpy(&self) -> &Self {
        write(&self.site().join("numpy.pth"), REAL.join("numpy").to_str().unwrap());
        self
    }

    /// The names and versions in the environment's own site.
    pub(crate) fn packages(&self) -> String {
        let names = fs::read_dir(self.site())
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name().into_string().unwrap());
        let mut names: Vec<_> =
            names.filter_map(|name| name.strip_suffix(".dist-info").map(str::to_owned)).collect();
        names.sort();
        names.join(" ")
    }

    /// Runs gpusetup for the environment's Python.
    pub(crate) fn for_python(&self, line: &str) -> Ran {
        self.run_with(line, &["--python", self.python().to_str().unwrap()])
    }
}
