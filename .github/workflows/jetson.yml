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
      - uses: actions/checkout@v4
      - run: scripts/test-board
