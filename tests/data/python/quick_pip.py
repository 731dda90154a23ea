"""Shortens the hundreds of runs of pip in the tests, without changing what they do."""

import atexit
import gc
import marshal
import os
import zipimport
from importlib.util import source_hash

FOLDER = os.path.join(os.path.dirname(__file__), "bytecode")
compile_source = zipimport._compile_source


def compile_once(path, source, *rest):
    """gpusetup runs pip straight from its wheel, and Python keeps no bytecode for those modules."""
    member = path.rpartition(".whl/")[2]
    entry = os.path.join(FOLDER, source_hash(os.fsencode(member) + source).hex())
    if not os.path.exists(entry):
        os.makedirs(FOLDER, exist_ok=True)
        partial = f"{entry}.{os.getpid()}"
        with open(partial, "wb") as file:
            marshal.dump(compile_source(member, source, *rest), file)
        os.replace(partial, entry)
    with open(entry, "rb") as file:
        return marshal.loads(file.read())


zipimport._compile_source = compile_once
# These processes are too short for collecting to pay, least of all as they end.
gc.disable()
atexit.register(gc.freeze)
