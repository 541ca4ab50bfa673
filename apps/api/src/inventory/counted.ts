import type { Platform } from "@ambit/schema";
import type { Fact } from "./fact.ts";

/** A fact with the number of people that it is true of. */
export interface Counted<Kind extends Fact = Fact> {
  id: number;
  fact: Kind;
  people: number;
  /** For each cohort, its people times `COHORT_SPAN` plus its number. Packed, since a large fleet has a million of them. */
  cohorts: readonly number[];
  firstSeenAt: number;
}

const COHORT_SPAN = 2 ** 20;

/** Most facts are true of one person, and those in one cohort can share an array. */
const loneTallies = new Map<number, readonly number[]>();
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
  const packed = Object.entries(tally).map(([cohort, people]) => people * COHORT_SPAN + numberOf(cohort));
  counted.people = Object.values(tally).reduce((total, people) => total + people, 0);
  counted.cohorts = packed;
  if (counted.people !== 1) return;
  const only = packed[0] as number;
  counted.cohorts = loneTallies.get(only) ?? packed;
  loneTallies.set(only, counted.cohorts);
}

export function forEachCohort(
  counted: Counted,
  visit: (group: string, platform: Platform, people: number) => void,
): void {
  for (const packed of counted.cohorts) {
    const people = Math.floor(packed / COHORT_SPAN);
    const { group, platform } = cohorts[packed - people * COHORT_SPAN] as (typeof cohorts)[number];
    visit(group, platform, people);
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
