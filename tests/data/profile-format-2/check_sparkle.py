from gpusetup_checks import Check, Library, run


def prepare():
    import numpy
    import sparkle_core

    values = numpy.arange(1000.0)
    doubling = Check(
        "double", lambda: sparkle_core.double(values), lambda: 2 * values, numpy.allclose
    )
    return Library(wait=lambda: None, copy_back=numpy.asarray, checks=[doubling])


run(prepare)
