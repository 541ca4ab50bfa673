import { checklist } from "@ambit/policy/readiness";
import {
  type CheckState,
  clientIds,
  type GateCell,
  type GateState,
  gateNames,
  type ReadinessPoint,
} from "@ambit/schema";
import type { Census } from "../inventory/census.ts";
import { countPeople } from "../inventory/counted.ts";

export function gateCells(census: Census, group?: string): GateCell[] {
  const gates = census.settings("gate");
  const cells = clientIds.flatMap((client) =>
    gateNames.map((gate) => {
      function peopleWith(state: GateState): number {
        return countPeople(
          gates.filter(({ fact }) => fact.client === client && fact.gate === gate && fact.state === state),
          group,
        );
      }
      return {
        client,
        gate,
        open: peopleWith("open"),
        partial: peopleWith("partial"),
        closed: peopleWith("closed"),
        unknown: peopleWith("unknown"),
      };
    }),
  );
  return cells.filter(({ open, partial, closed, unknown }) => open + partial + closed + unknown > 0);
}

export function readinessPoints(census: Census, group?: string): ReadinessPoint[] {
  const checks = census.settings("check");
  return checklist.map(({ id, title }) => {
    function peopleWith(state: CheckState): number {
      return countPeople(
        checks.filter(({ fact }) => fact.point === id && fact.state === state),
        group,
      );
    }
    return { id, title, pass: peopleWith("pass"), fail: peopleWith("fail"), unknown: peopleWith("unknown") };
  });
}

/** The share that passes, of what can be measured. */
export function readinessShare(census: Census): number | null {
  const measured = countPeople(census.settings("check", ({ state }) => state !== "unknown"));
  return measured === 0
    ? null
    : countPeople(census.settings("check", ({ state }) => state === "pass")) / measured;
}
