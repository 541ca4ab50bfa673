// Whether a container's mounts could put the host's files in place of the image's program.
import type { ParsedCommand } from "../identity/identify.ts";
import { optionValues } from "../identity/words.ts";
import { cleanPath, pathWithin } from "../paths/index.ts";

interface Mount {
  source: string;
  /** Undefined where it cannot be read for certain. */
  target?: string;
}

/** Where images keep their programs. A mount there would run the host's files in their place. */
const CODE_FOLDER =
  /^\/(?:$|(?:app|src|srv|server|code|opt|usr|s?bin|lib\w*|etc|root|home(?:\/[^/]+)?$|home\/[^/]+\/(?:app|bin|\.local|\.?venv))(?:\/|$))/;
const DATA_FOLDER =
  /\/\.?(?:config|data|workspace|logs?|certs|output|cache|kube|aws|azure|credentials)(?:\/|\.(?:json|ya?ml|toml)$|$)/;

/** Where `..` leads depends on how deep the home is. */
const HOME = /^\$\{HOME\}(?=\/)(?!.*\/\.\.)/;

function isDataMount({ source, target }: Mount): boolean {
  // A folder is often mounted under its own path, in which a report has `${HOME}`.
  const path = cleanPath(target?.replace(HOME, "/home/account") ?? "/");
  const isCode = /node_modules|site-packages|\.(?:[cm]?[jt]s|py|sh|so)$/.test(path);
  if (!/^\/[^${]*$/.test(path) || isCode || /\.sock$|docker_engine$/.test(source)) return false;
  return !CODE_FOLDER.test(path) || DATA_FOLDER.test(path);
}

function readVolume(text: string): Mount {
  const [, source = "", target] = /^(.+):([/$][^:]*)(?::[a-zA-Z,]+)?$/.exec(text) ?? [];
  return { source, target };
}

function readMountOption(text: string): Mount {
  const targets = [...text.matchAll(/(?:^|,)(?:dst|destination|target)=([^,]*)/gi)];
  const source = /(?:^|,)(?:src|source)=([^,]*)/i.exec(text)?.[1] ?? "";
  return { source, target: !text.includes('"') && targets.length === 1 ? targets[0]?.[1] : undefined };
}

export function isDataVolume(text: string): boolean {
  return isDataMount(readVolume(text));
}

export function isDataMountOption(text: string): boolean {
  return isDataMount(readMountOption(text));
}

/**
 * An image with no entry point runs its first argument, and a path may lead there through a link or the working folder.
 * A mount's own path, or one above it, is how a server is given a folder.
 */
export function mayRunMountedFile({ options, serverArguments }: ParsedCommand): boolean {
  const path = serverArguments[0]?.text ?? "";
  if (!path.includes("/") || /^(?:-|[\w+:-]+:\/\/(?!.*\.\.)|\.\/$)/.test(path)) return false;
  const mounts = [
    ...optionValues(options, "-v", "--volume").map(({ text }) => readVolume(text)),
    ...optionValues(options, "--mount").map(({ text }) => readMountOption(text)),
  ];
  const isFolder = !path.includes("..") && mounts.some(({ target = "" }) => pathWithin(target, path));
  return mounts.length > 0 && !isFolder;
}
