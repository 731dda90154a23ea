"""Builds the stand-in for CuPy as the real one is built: for the SMs that its variable names."""

import os
import re
import zipfile

METADATA = "Metadata-Version: 2.1\nName: cupy\nVersion: 13.6.0\n"


def prepare_metadata_for_build_wheel(directory, config_settings=None):
    os.mkdir(f"{directory}/cupy-13.6.0.dist-info")
    with open(f"{directory}/cupy-13.6.0.dist-info/METADATA", "w") as file:
        file.write(METADATA)
    return "cupy-13.6.0.dist-info"


def build_wheel(directory, config_settings=None, metadata_directory=None):
    import buildtool  # noqa: F401 - only the build's own environment has it

    if "BUILD_ERROR" in os.environ:
        raise SystemExit(os.environ["BUILD_ERROR"])
    asked = re.findall(r"code=(sm_\d+)", os.environ["CUPY_NVCC_GENERATE_CODE"])
    made = os.environ.get("BUILD_FOR", "+".join(asked))
    name = "cupy-13.6.0-py3-none-any.whl"
    with (
        zipfile.ZipFile(f"{os.environ['HOME']}/built/{made}/{name}") as ready,
        zipfile.ZipFile(f"{directory}/{name}", "w") as wheel,
    ):
        for member in ready.namelist():
            wheel.writestr(member, ready.read(member))
        wheel.write("note.txt", "cupy/note.txt")
    return name
