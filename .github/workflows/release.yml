name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write

jobs:
  packages:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --workspace --locked
      - run: cargo xtask test pip
      - run: cargo xtask test real
      - run: cargo xtask package --out packages
      # It fails if the tag is not the version that was built.
      - run: ls "packages/gpusetup-${GITHUB_REF_NAME#v}-aarch64-linux.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes packages/*
        env:
          GH_TOKEN: ${{ github.token }}
