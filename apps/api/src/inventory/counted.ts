import type { Platform } from "@ambit/schema";
import type { Fact } from "./fact.ts";

/** A fact with the number of people that it is true of. */
export interface Counted<Kind extends Fact = Fact> {
  id: number;
  fact: Kind;
  people: number;
  /** Pairs of a cohort's number and its people. Flat, since a large fleet has about a million of them. */
  cohorts: number[];
  firstSeenAt: number;
}

const cohortNumbers = new Map<string, number>();
const cohorts: { group: string; platform: Platform }[] = [];

function numberOf(cohort: string): number {
  const known = cohortNumbers.get(cohort);
  if (known !== undefined) return known;
  const [group, platform] = cohort.split(" ") as [string, Platform];
  cohortNumbers.set(cohort, cohorts.length);
  return cohorts.push({ group, platform }) - 1;
}

export function setTally(counted: Counted, tally: Record<string, number>): void {
  const entries = Object.entries(tally);
  // Made at its final length: an array that grows keeps spare room.
  counted.cohorts = new Array<number>(entries.length * 2);
  counted.people = 0;
  for (const [index, [cohort, people]] of entries.entries()) {
    counted.cohorts[index * 2] = numberOf(cohort);
    counted.cohorts[index * 2 + 1] = people;
    counted.people += people;
  }
}

export function forEachCohort(
  counted: Counted,
  visit: (group: string, platform: Platform, people: number) => void,
): void {
  for (let index = 0; index < counted.cohorts.length; index += 2) {
    const { group, platform } = cohorts[counted.cohorts[index] as number] as (typeof cohorts)[number];
    visit(group, platform, counted.cohorts[index + 1] as number);
  }
}

/** Counts each person once if no account can have two of these facts, as with the holdings of one server. */
export function countPeople(list: readonly Counted[], group?: string): number {
  let total = 0;
  for (const counted of list) {
    if (group === undefined) total += counted.people;
    else {
      forEachCohort(counted, (cohortGroup, _platform, people) => {
        if (cohortGroup === group) total += people;
      });
    }
  }
  return total;
}

/** The values that these facts give, with the commonest first. */
export function commonest<Kind extends Fact, Value extends string>(
  list: readonly Counted<Kind>[],
  valuesOf: (fact: Kind) => readonly Value[],
): Value[] {
  const weights = new Map<Value, number>();
  for (const { fact, people } of list) {
    for (const value of valuesOf(fact)) weights.set(value, (weights.get(value) ?? 0) + people);
  }
  return [...weights]
    .sort(([first, one], [second, other]) => other - one || (first < second ? -1 : 1))
    .map(([value]) => value);
}

export function firstSeenAt(list: readonly Counted[]): number {
  return list.reduce((earliest, counted) => Math.min(earliest, counted.firstSeenAt), Date.now());
}
