name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      # The tests make namespaces and switch accounts, which needs root.
      - run: sudo --preserve-env env "PATH=$PATH" HOME=/root bash -c 'git config --global safe.directory "*" && .ci/run'
