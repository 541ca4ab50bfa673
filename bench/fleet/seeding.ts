import fastifyJwt from "@fastify/jwt";
import Fastify from "fastify";
import postgres from "postgres";
import { v7 as timeOrderedId } from "uuid";
import { SHADOWED_ONE_IN, type SimulatedDevice, type Simulator } from "./simulator.ts";
import { deviceAt } from "./synthetic-fleet.ts";

/**
 * Writes new devices straight to the database, each with the proof of one that enrolled. Enrolment has no target, and
 * would add five minutes to a full run. Their reports and check-ins still go through the service.
 */
export async function seedDevices(
  simulator: Simulator,
  databaseUrl: string,
  jwtSecret: string,
  count: number,
): Promise<SimulatedDevice[]> {
  const signer = Fastify();
  await signer.register(fastifyJwt, { secret: jwtSecret });
  const rows = simulator.nextIndexes(count).map((index) => ({
    ...deviceAt(simulator.shape, index),
    index,
    id: timeOrderedId(),
    model: simulator.devices[index % SHADOWED_ONE_IN]?.id,
  }));
  const sql = postgres(databaseUrl, { max: 1 });
  await sql`
    insert into devices (id, hostname, platform, group_name, proof_hash, proof, proof_summary)
    select given.id, given.hostname, given.platform, given."group", proof_hash, proof, proof_summary
    from json_to_recordset(${JSON.stringify(rows)}::text::json)
      as given(id uuid, hostname text, platform text, "group" text, model uuid)
    join devices on devices.id = model order by given.id`.finally(() => sql.end());
  return simulator.adopt(
    rows.map(({ index, id, hostname }) => ({
      index,
      id,
      hostname,
      credential: signer.jwt.sign({ sub: id }),
    })),
  );
}
