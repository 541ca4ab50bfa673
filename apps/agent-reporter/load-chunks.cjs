// Opens dist/main.cjs. It loads the program's chunks with the bytecode that the build saved beside them, which
// spares a fifth of a scan. V8 compiles as usual where that is missing or was made by another version of Node.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const modules = new Map();

function bytecodePath(chunkPath) {
  return `${chunkPath}.${process.platform}-${process.arch}.v8`;
}

function compile(source, filename, cachedData) {
  return new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    filename,
    cachedData,
  });
}

function load(specifier) {
  if (!specifier.startsWith("./")) return require(specifier);
  if (!modules.has(specifier)) {
    const chunk = { exports: {} };
    modules.set(specifier, chunk);
    const path = join(__dirname, specifier);
    const bytecode = existsSync(bytecodePath(path)) ? readFileSync(bytecodePath(path)) : undefined;
    const run = compile(readFileSync(path, "utf8"), path, bytecode).runInThisContext();
    run(chunk.exports, load, chunk, path, __dirname);
  }
  return modules.get(specifier).exports;
}

module.exports = { bytecodePath, compile, load };
