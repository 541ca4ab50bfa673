// Loads the program's chunks with the bytecode that the build or `ambit install` saved beside them, which spares a
// fifth of a scan. V8 compiles as usual where that is missing or was made by another version of Node.
"use strict";
const { chmodSync, existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { sep } = require("node:path");
const { Script } = require("node:vm");

const modules = new Map();

function bytecodePath(chunkPath) {
  return `${chunkPath}.${process.platform}-${process.arch}.v8`;
}

function compile(filename, cachedData) {
  const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, "utf8")}\n})`;
  return new Script(source, { filename, cachedData });
}

function load(specifier) {
  if (!specifier.startsWith("./")) return require(specifier);
  if (!modules.has(specifier)) {
    const chunk = { exports: {} };
    modules.set(specifier, chunk);
    const path = __dirname + specifier.replace("./", sep);
    const bytecode = existsSync(bytecodePath(path)) ? readFileSync(bytecodePath(path)) : undefined;
    compile(path, bytecode).runInThisContext()(chunk.exports, load, chunk, path, __dirname);
  }
  return modules.get(specifier).exports;
}

/** Of every function, not only those that run at once. V8 refuses bytecode that was saved under other flags. */
function saveBytecode(chunkPath) {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-lazy");
  const script = compile(chunkPath);
  setFlagsFromString("--lazy");
  const staged = `${chunkPath}.${process.pid}`;
  writeFileSync(staged, script.createCachedData(), { flush: true });
  chmodSync(staged, 0o644);
  renameSync(staged, bytecodePath(chunkPath));
}

module.exports = { load, saveBytecode };
