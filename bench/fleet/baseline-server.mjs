// The yardstick: a bare Fastify route that verifies a JWT and runs one prepared UPDATE.
import fastifyJwt from "@fastify/jwt";
import Fastify from "fastify";
import postgres from "postgres";

const sql = postgres(process.env.DATABASE_URL, { max: 10 });
const app = Fastify();
await app.register(fastifyJwt, { secret: process.env.JWT_SECRET });
app.post("/api/v1/device/check-in", async (request) => {
  const claims = await request.jwtVerify();
  await sql`update devices set last_seen_at = now() where id = ${String(claims.sub)}`;
  return { ok: true };
});
await app.listen({ host: "127.0.0.1", port: Number(process.env.AMBIT_PORT) });
console.log("serving");
