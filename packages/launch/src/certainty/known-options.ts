// All that a launcher may be given in a launch that an allow covers. Whatever is not listed might pick other code.
import { overridesLaunch } from "../identity/overrides.ts";
import { oneOf } from "../identity/words.ts";
import { isDataMountOption, isDataVolume } from "./mounts.ts";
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
const isPythonVersion: Test = (text) => /^(?:c?python@?)?[<>=~]{0,2}\d[\d.]*(?:,<\d[\d.]*)?$/.test(text);
const isTuning: Test = (option) => option !== "" && !overridesLaunch("NODE_OPTIONS", option);

const NPM_SWITCHES = "-y --yes -q --quiet -s --silent --prefer-offline --prefer-online --";
const PACKAGE_VALUES = { "-p": namesServer, "--package": namesServer };
const NPM_VALUES = {
  ...PACKAGE_VALUES,
  "--registry": isPublicRegistry,
  "--loglevel": oneOf("silent error warn notice http info verbose silly"),
};
// npx takes the package for the value of a switch such as `--no-fund`, and then reads the server's arguments as its own.
const NPX_SWITCHES = "--ignore-scripts --ignore-existing";
const UV_SWITCHES = `-q -qq --quiet -n --no-cache --refresh --reinstall -U --upgrade --isolated --native-tls --system-certs
  --managed-python --no-progress --`;
const UV_VALUES = {
  "--from": namesServer,
  "--python": isPythonVersion,
  "-p": isPythonVersion,
  "--link-mode": anything,
  "--refresh-package": anything,
  "--index-url": isPublicRegistry,
  "--default-index": isPublicRegistry,
};

function npmFamily(words: string, values: KnownOptions["values"] = NPM_VALUES): KnownOptions {
  return { words: oneOf(`${NPM_SWITCHES} ${words}`), values };
}

/** npx reads a value that starts with a dash as another switch, so `--node-options` needs its `=`. */
function npxFamily(words: string): KnownOptions {
  const known = npmFamily(`${NPX_SWITCHES} ${words}`);
  const isNodeTuning: Test = (word) => isTuning(/^--node-options=(.*)$/.exec(word)?.[1] ?? "");
  return { ...known, words: (word) => known.words(word) || isNodeTuning(word) };
}

const CONTAINER_SETTINGS =
  `--name --pull --platform -p --publish -u --user -l --label -m --memory --cpus --pids-limit
  --cap-drop --tmpfs --hostname --add-host --dns --log-driver --log-opt -a --attach --gpus --memory-swap --shm-size
  --ulimit --stop-timeout`.split(/\s+/);

const isOwnNetwork: Test = (name) => /^[\w.-]+$/.test(name) && name !== "host";

const container: KnownOptions = {
  words: oneOf("container run -i -t -it -ti --interactive --tty --rm --init --read-only -q --quiet"),
  values: {
    ...Object.fromEntries(CONTAINER_SETTINGS.map((name) => [name, anything])),
    "-e": isHarmlessVariable,
    "--env": isHarmlessVariable,
    "-v": isDataVolume,
    "--volume": isDataVolume,
    "--mount": isDataMountOption,
    "--network": isOwnNetwork,
    "--net": isOwnNetwork,
    "--userns": oneOf("keep-id"),
    "--security-opt": (text) => text.startsWith("no-new-privileges"),
  },
};

const node: KnownOptions = {
  words: (word) => isTuning(word) || /^--experimental-(?:strip|transform)-types$/.test(word),
};
/** What Spring AI's servers need in order to speak on standard output. */
const SPRING_SETTING =
  /^-D(?:spring\.(?:ai\.mcp\.server\.stdio|main\.(?:web-application-type|banner-mode))|logging\.pattern\.console|server\.port)=\w*$/;
const powerShell: KnownOptions = {
  words: oneOf("-NoProfile -NoLogo -NonInteractive"),
  values: { "-File": namesServer, "-ExecutionPolicy": anything },
};
const plain: KnownOptions = { words: () => false };
const pythonRunner: KnownOptions = { words: oneOf("run"), readsOn: true };

export const knownOptions = new Map(
  Object.entries<KnownOptions>({
    npx: npxFamily(""),
    pnpx: npmFamily(""),
    // Bun passes over an option that it does not know, and takes that option's value for the package.
    bunx: npmFamily("--bun", PACKAGE_VALUES),
    npm: { ...npxFamily("exec x"), readsOn: true },
    pnpm: npmFamily("dlx"),
    yarn: npmFamily("dlx"),
    bun: npmFamily("x run --bun", PACKAGE_VALUES),
    deno: {
      words: (word) =>
        /^(?:run|-[AqRWNES]+|--quiet|--no-(?:prompt|config|lock)|--(?:allow-(?!import|scripts)|deny-)[a-z]+(?:=.*)?)$/.test(
          word,
        ),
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
    python: {
      words: (word) => /^-(?:[uBOIs]+|[uBOIs]*m[\w.]*|3(?:\.\d+)?)$/.test(word),
      // A warning's category with a dot in it is imported.
      values: {
        "-X": (text) => /^utf8(?:=[01])?$/.test(text),
        "-W": (text) => /^[a-z]+(?:::\w+)?$/.test(text),
      },
    },
    mcp: pythonRunner,
    fastmcp: pythonRunner,
    go: { words: oneOf("run") },
    dnx: { words: oneOf("-y --yes"), readsOn: true },
    nix: { words: oneOf("run --") },
    dotnet: { words: oneOf("run --no-build --"), values: { "--project": namesServer } },
    java: { words: (word) => isTuning(word) || SPRING_SETTING.test(word), values: { "-jar": namesServer } },
    powershell: powerShell,
    pwsh: powerShell,
    ruby: plain,
    php: plain,
    perl: plain,
    sh: plain,
    bash: plain,
    zsh: plain,
  }),
);
