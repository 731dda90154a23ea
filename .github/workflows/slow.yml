name: Slow tests
on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  slow:
    runs-on: ubuntu-24.04
    # They unpack Debian's toolkits, and make namespaces and mounts.
    container:
      image: rust:1-bookworm
      options: --privileged
      volumes: ["/usr/local/lib/android:/unused/android", "/usr/share/dotnet:/unused/dotnet"]
    strategy:
      fail-fast: false
      matrix:
        suite: [slow, packages, aarch64, image amd64, image arm64]
    steps:
      # The toolkits and images need more disk than a runner has free.
      - run: rm -rf /unused/*/*
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo xtask prepare-debian
      - run: cargo xtask test ${{ matrix.suite }}
