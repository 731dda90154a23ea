"""Prints what gpusetup needs to know of this Python, as one line of JSON. It runs on Python 3.6."""

import sys

# Keeps a json.py or pip.py in the current folder from being run.
sys.path = [entry for entry in sys.path if entry]

import importlib.util  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import site  # noqa: E402
import sysconfig  # noqa: E402


def has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def own_sites() -> "list[str]":
    """Before 3.10 pip asks distutils, which Debian has taught its own layout."""
    if sys.version_info >= (3, 10) or lacks_distutils():
        return [sysconfig.get_path("platlib"), sysconfig.get_path("purelib")]
    from distutils.dist import Distribution

    install = Distribution().get_command_obj("install")
    install.finalize_options()
    return [install.install_platlib, install.install_purelib]


def lacks_distutils() -> bool:
    """Like pip, this passes over the copy in setuptools, which has another layout."""
    if sys.version_info >= (3, 10):
        return False
    getattr(sys.modules.get("_distutils_hack"), "remove_shim", lambda: None)()
    return not (has("distutils") and has("distutils.cmd"))


def is_writable(path: str) -> bool:
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return os.access(path, os.W_OK)


def pip_state() -> str:
    try:
        import pip

        major, minor = (int(part) for part in pip.__version__.split(".")[:2])
    except (ImportError, AttributeError):
        return "missing"
    except ValueError:
        return "current"
    return "current" if (major, minor) >= (20, 3) else "old"


def glibc() -> "str | None":
    """As pip finds it: the text is like `glibc 2.31`."""
    try:
        return ".".join((os.confstr("CS_GNU_LIBC_VERSION") or "").split()[1].split(".")[:2])
    except (OSError, ValueError, IndexError):
        return None


def compiler(variable: str) -> "list[str]":
    return (os.environ.get(variable) or sysconfig.get_config_var(variable) or "").split()[:1]


def describe() -> "dict[str, object]":
    is_virtual = sys.prefix != sys.base_prefix or hasattr(sys, "real_prefix")
    sites = own_sites()
    for_user = not all(map(is_writable, sites))
    if for_user:
        sites = [site.getusersitepackages()] if site.ENABLE_USER_SITE and not is_virtual else []
    marker = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    return {
        "version": "{}.{}".format(*sys.version_info),
        "micro": sys.version_info[2],
        "cpu": os.uname().machine,
        "glibc": glibc(),
        "abi": sysconfig.get_config_var("SOABI") or "",
        "search_path": list(dict.fromkeys(map(os.path.realpath, sys.path))),
        "destinations": list(dict.fromkeys(map(os.path.realpath, sites))),
        "installs_for_user": for_user,
        "is_virtual": is_virtual,
        "is_externally_managed": not is_virtual and os.path.exists(marker),
        "pip": pip_state(),
        "has_ensurepip": has("ensurepip"),
        "lacks_distutils": lacks_distutils(),
        "has_venv": has("venv"),
        "include": sysconfig.get_config_var("INCLUDEPY") or "",
        "compilers": compiler("CC") + compiler("CXX"),
    }


print("\n" + json.dumps(describe()))
