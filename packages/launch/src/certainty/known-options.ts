// All that a launcher may be given in a launch that an allow covers. Whatever is not listed might pick other code.
import { overridesLaunch } from "../identity/overrides.ts";
import { oneOf } from "../identity/words.ts";
import { cleanPath } from "../paths/index.ts";
import { isHarmlessVariable } from "./plain-wrappers.ts";

type Test = (text: string) => boolean;

export interface KnownOptions {
  /** Subcommands, and options that take no value. */
  words: Test;
  /** Options that take a value, each with a test for the harmless ones. */
  values?: Record<string, Test>;
  /** It takes options for itself after the server's name too, up to a `--`. */
  readsOn?: true;
}

const anything: Test = () => true;
/** For an option that is harmless only as the one place where the server is named. */
const namesServer: Test = () => false;
const isPublicRegistry: Test = (url) => url !== "" && !overridesLaunch("NPM_CONFIG_REGISTRY", url);
const isPythonVersion: Test = (text) => /^(?:python)?\d[\d.]*$/.test(text);
const isTuning: Test = (option) => option !== "" && !overridesLaunch("NODE_OPTIONS", option);

const NPM_SWITCHES = "-y --yes -q --quiet -s --silent --prefer-offline --prefer-online --";
const PACKAGE_VALUES = { "-p": namesServer, "--package": namesServer };
const NPM_VALUES = {
  ...PACKAGE_VALUES,
  "--registry": isPublicRegistry,
  "--loglevel": oneOf("silent error warn notice http info verbose silly"),
};
const UV_SWITCHES = "-q --quiet -n --no-cache --refresh --isolated --native-tls --no-progress --";
const UV_VALUES = {
  "--from": namesServer,
  "--python": isPythonVersion,
  "-p": isPythonVersion,
  "--link-mode": anything,
};

function npmFamily(words: string, values: KnownOptions["values"] = NPM_VALUES): KnownOptions {
  return { words: oneOf(`${NPM_SWITCHES} ${words}`), values };
}

/** Where images keep their programs. A mount there would run the host's files in their place. */
const CODE_FOLDER =
  /^\/(?:$|(?:app|src|srv|server|code|opt|usr|s?bin|lib\w*|etc|root|home(?:\/[^/]+)?$|home\/[^/]+\/(?:app|bin|\.local|\.?venv))(?:\/|$))/;
const DATA_FOLDER =
  /\/\.?(?:config|data|workspace|logs?|certs|output|cache|kube|aws)(?:\/|\.(?:json|ya?ml|toml)$|$)/;

function isDataMount(source: string, target: string | undefined): boolean {
  const path = cleanPath(target ?? "/");
  const isCode = /node_modules|site-packages|\.(?:[cm]?[jt]s|py|sh|so)$/.test(path);
  if (!/^\/[^${]*$/.test(path) || isCode || /\.sock$|docker_engine$/.test(source)) return false;
  return !CODE_FOLDER.test(path) || DATA_FOLDER.test(path);
}

function isDataVolume(text: string): boolean {
  const [, source = "", target] = /^(.+):(\/[^:]*)(?::[a-zA-Z,]+)?$/.exec(text) ?? [];
  return isDataMount(source, target);
}

function isDataMountOption(text: string): boolean {
  const targets = [...text.matchAll(/(?:^|,)(?:dst|destination|target)=([^,]*)/gi)];
  const source = /(?:^|,)(?:src|source)=([^,]*)/i.exec(text)?.[1] ?? "";
  return !text.includes('"') && targets.length === 1 && isDataMount(source, targets[0]?.[1]);
}

const CONTAINER_SETTINGS =
  `--name --pull --platform -p --publish -u --user -l --label -m --memory --cpus --pids-limit
  --cap-drop --tmpfs --hostname --add-host --log-driver`.split(/\s+/);

const container: KnownOptions = {
  words: oneOf("container run -i -t -it -ti --interactive --tty --rm --init --read-only -q --quiet"),
  values: {
    ...Object.fromEntries(CONTAINER_SETTINGS.map((name) => [name, anything])),
    "-e": isHarmlessVariable,
    "--env": isHarmlessVariable,
    "-v": isDataVolume,
    "--volume": isDataVolume,
    "--mount": isDataMountOption,
    "--network": (name) => /^[\w.-]+$/.test(name) && name !== "host",
    "--security-opt": (text) => text.startsWith("no-new-privileges"),
  },
};

const node: KnownOptions = {
  words: (word) => isTuning(word) || /^--experimental-(?:strip|transform)-types$/.test(word),
};
const plain: KnownOptions = { words: () => false };
const pythonRunner: KnownOptions = { words: oneOf("run"), readsOn: true };

export const knownOptions = new Map(
  Object.entries<KnownOptions>({
    npx: npmFamily(""),
    pnpx: npmFamily(""),
    // Bun passes over an option that it does not know, and takes that option's value for the package.
    bunx: npmFamily("--bun", PACKAGE_VALUES),
    npm: { ...npmFamily("exec x"), readsOn: true },
    pnpm: npmFamily("dlx"),
    yarn: npmFamily("dlx"),
    bun: npmFamily("x run --bun", PACKAGE_VALUES),
    deno: {
      words: (word) => /^(?:run|-[AqRWNES]+|--quiet|--allow-(?!import|scripts)[a-z]+(?:=.*)?)$/.test(word),
    },
    uvx: { words: oneOf(UV_SWITCHES), values: UV_VALUES },
    uv: {
      words: oneOf(`${UV_SWITCHES} tool run --frozen --locked --no-sync --no-project --script -m --module`),
      values: { ...UV_VALUES, "--directory": anything, "--project": anything },
    },
    pipx: { words: oneOf("run -q --quiet --no-cache --"), values: { ...UV_VALUES, "--spec": namesServer } },
    poetry: { words: oneOf("run"), values: { "--directory": anything } },
    docker: container,
    podman: container,
    nerdctl: container,
    node,
    tsx: node,
    "ts-node": node,
    python: { words: oneOf("-u -B -O -I -s -m") },
    mcp: pythonRunner,
    fastmcp: pythonRunner,
    go: { words: oneOf("run") },
    dnx: { words: oneOf("-y --yes"), readsOn: true },
    nix: { words: oneOf("run --") },
    dotnet: { words: oneOf("run --no-build --"), values: { "--project": namesServer } },
    java: { words: isTuning, values: { "-jar": namesServer } },
    powershell: {
      words: oneOf("-NoProfile -NoLogo"),
      values: { "-File": namesServer, "-ExecutionPolicy": anything },
    },
    pwsh: {
      words: oneOf("-NoProfile -NoLogo"),
      values: { "-File": namesServer, "-ExecutionPolicy": anything },
    },
    ruby: plain,
    php: plain,
    perl: plain,
    sh: plain,
    bash: plain,
    zsh: plain,
  }),
);
