# Runs only where the repository's variable JETSON_RUNNER is `true`, and never for a pull request,
# whose code would run on the board.
name: Jetson
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  board:
    if: vars.JETSON_RUNNER == 'true'
    runs-on: [self-hosted, linux, ARM64]
    steps:
      # Not actions/checkout: its Node needs a newer glibc than JetPack 4 has.
      - run: |
          git init --quiet
          git fetch --depth 1 "https://x-access-token:$TOKEN@${GITHUB_SERVER_URL#https://}/$GITHUB_REPOSITORY" "$GITHUB_SHA"
          git checkout --force FETCH_HEAD
        env:
          TOKEN: ${{ github.token }}
      - run: cargo xtask test board
