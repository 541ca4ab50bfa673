import { type Definition, unlessEmpty } from "../../rules/definition.ts";

const WHOLE_REFERENCE = /^\$\{(\w+)\}$/;
const BEARER_REFERENCE = /^Bearer \$\{(\w+)\}$/;

/** An entry of `config.toml`. Codex expands nothing, and takes a variable by its name in fields of their own. */
export function codexEntry({ command, url, env, headers }: Definition): object {
  if (command) {
    const passed = Object.keys(env).filter((name) => env[name] === `\${${name}}`);
    return {
      command: command[0],
      args: command.slice(1),
      env_vars: unlessEmpty(passed),
      env: tableOf(Object.entries(env).filter(([name]) => !passed.includes(name))),
    };
  }
  const bearer = BEARER_REFERENCE.exec(headers.Authorization ?? "")?.[1];
  const others = Object.entries(headers).filter(([name]) => !(bearer && name === "Authorization"));
  return {
    url,
    bearer_token_env_var: bearer,
    http_headers: tableOf(others.filter(([, value]) => !WHOLE_REFERENCE.test(value))),
    env_http_headers: tableOf(others.map(([name, value]) => [name, WHOLE_REFERENCE.exec(value)?.[1]])),
  };
}

function tableOf(entries: [string, string | undefined][]): object | undefined {
  return unlessEmpty(Object.fromEntries(entries));
}
