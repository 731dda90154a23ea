from gpusetup_checks import Check, Library, close_to, run


def prepare():
    import numpy
    import sparkle_core

    values = numpy.arange(1000.0)
    doubling = Check("double", lambda: sparkle_core.double(values), lambda: 2 * values, close_to(0))
    return Library(wait=lambda: None, copy_back=numpy.asarray, checks=[doubling])


run(prepare)
