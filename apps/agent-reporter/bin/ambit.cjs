#!/usr/bin/env -S NODE_OPTIONS=--no-deprecation node
// The first line replaces NODE_OPTIONS, with which a project's config could load code into the guard.
require("../dist/main.cjs");
