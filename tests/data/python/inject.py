"""Makes one run of Python go wrong. INJECT is the number of that run, and one of the ways below."""

import atexit
import os
import signal
import sys


def fail():
    os._exit(1)


def stop_parent(number):
    os.kill(os.getppid(), number)
    fail()


def midway(action):
    """Once it has changed the site twice, or else at its end."""
    site, changes = os.path.dirname(os.path.realpath(__file__)), []

    def watch(event, arguments):
        is_change = event in ("os.rename", "os.remove") or (
            event == "open" and "w" in str(arguments[1])
        )
        if is_change and str(arguments[0]).startswith(site):
            changes.append(event)
            if len(changes) == 3:
                action()

    sys.addaudithook(watch)
    atexit.register(action)


WAYS = {
    "after": lambda: atexit.register(fail),
    "midway": lambda: midway(fail),
    "ctrl-c": lambda: midway(lambda: stop_parent(signal.SIGINT)),
    "kill": lambda: midway(lambda: stop_parent(signal.SIGKILL)),
}

# gpusetup's questions, which it asks with -B, are no steps of a plan; nor are pip's own children.
if "INJECT" in os.environ and "-B" not in sys.orig_argv:
    run, way = os.environ.pop("INJECT").split()
    with open(os.environ["INJECT_LOG"], "a+") as log:
        log.write(" ".join(sys.orig_argv[1:4]).replace("\n", " ") + "\n")
        log.seek(0)
        if len(log.readlines()) == int(run):
            WAYS[way]()
