// Preloaded into `ambit`: it dies by SIGKILL at the KILL_AT-th change to a path that holds KILL_UNDER.
// A write is left half done.
const fs = require("node:fs");

const original = { ...fs };
let remaining = Number(process.env.KILL_AT);

for (const name of ["writeFileSync", "renameSync", "linkSync", "rmSync"]) {
  fs[name] = (target, ...rest) => {
    const path = typeof target === "number" ? fs.readlinkSync(`/proc/self/fd/${target}`) : String(target);
    if (path.includes(process.env.KILL_UNDER) && fs.existsSync(path) && --remaining === 0) {
      if (name === "writeFileSync") original[name](target, rest[0].slice(0, rest[0].length / 2));
      process.kill(process.pid, "SIGKILL");
    }
    return original[name](target, ...rest);
  };
}
