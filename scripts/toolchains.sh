#!/usr/bin/env bash
# What the test scripts share. They source it from the checkout's root.

export GPUSETUP_TEST_TOOLCHAINS=${GPUSETUP_TEST_TOOLCHAINS:-$PWD/target/toolchains}
tools=$GPUSETUP_TEST_TOOLCHAINS
mkdir -p "$tools"

# need PROGRAM DEBIAN-PACKAGE
need() {
    command -v "$1" >/dev/null && return
    echo "error: these tests need $1; run: sudo apt install $2" >&2
    exit 2
}

from_conda() {
    local prefix=$tools/$1
    shift
    [ -e "$prefix" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
}

cuda_10_0() { from_conda cuda-10.0 cudatoolkit=10.0.130; }

cuda_12_6() {
    from_conda cuda-12.6 cuda-version=12.6 cuda-nvcc-impl cuda-cudart-dev cuda-nvrtc-dev cuda-driver-dev \
        cuda-profiler-api lib{cublas,cufft,curand,cusolver,cusparse}-dev
}

# Runs ignored tests with the cross tools on PATH, through $launcher if that is set. The tests
# themselves are built first, by the usual Rust, so that the two do not rebuild each other's files.
with_cross_tools() {
    local tests cross
    tests=$(cargo test --locked --test it --no-run 2>&1 | sed -n 's/.*Executable .*(\(.*\))$/\1/p')
    cross=$(scripts/cross-tools)
    PATH=$cross:$PATH ${launcher:+"$launcher"} "${tests:?the tests do not compile}" --ignored "$@"
}
