name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  aarch64:
    runs-on: ubuntu-24.04-arm
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --workspace --locked
      - run: cargo xtask test pip
      - run: cargo xtask test real

  build:
    runs-on: ubuntu-24.04-arm
    strategy:
      fail-fast: false
      matrix:
        sm: [53, 62, 72, 87, 110]
    steps:
      - uses: actions/checkout@v4
      - run: cargo xtask test sm ${{ matrix.sm }}
