import { hash } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, realpath, rm, symlink } from "node:fs/promises";
import { connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import { OperatorError } from "../errors.ts";

async function answers(address: string): Promise<boolean> {
  const socket = connect(address);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return !["ENOENT", "ECONNREFUSED"].includes((error as NodeJS.ErrnoException).code ?? "");
  } finally {
    socket.destroy();
  }
}

async function listenAlone(address: string, folder: string): Promise<Server> {
  if (await answers(address)) {
    throw new OperatorError(
      `Another ambit-server is using ${folder}. Stop it first, choose another AMBIT_DATA_DIR, or set DATABASE_URL to run several.`,
    );
  }
  await rm(join(folder, "lock.sock"), { force: true });
  const server = createServer((socket) => socket.destroy())
    .listen(address)
    .unref();
  await once(server, "listening");
  return server;
}

/**
 * Holds a folder for this process by listening on a socket in it. The kernel frees that on `kill -9` and keeps it
 * through a long pause, while a lock that goes stale by time would get both wrong.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  // Keeps two processes from both replacing a dead one's socket.
  const endTurn = await lockfile.lock(folder, {
    lockfilePath: join(folder, "lock.turn"),
    stale: 5000,
    retries: { retries: 80, factor: 1, minTimeout: 100 },
  });
  // A socket's path may have only about 100 bytes, so reach the folder through a short link.
  const short = await mkdtemp(join(tmpdir(), "ambit-"));
  try {
    await symlink(folder, join(short, "d"), "junction");
    const pipe = `\\\\.\\pipe\\ambit-${hash("sha256", await realpath(folder))}`;
    const server = await listenAlone(
      process.platform === "win32" ? pipe : join(short, "d/lock.sock"),
      folder,
    );
    return () => void server.close();
  } finally {
    await rm(short, { recursive: true });
    await endTurn();
  }
}
