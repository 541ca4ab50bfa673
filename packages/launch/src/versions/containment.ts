// Whether one deny's range holds all of another's. No is the safe answer, so it is given wherever the bounds do not show it.
import validRange from "semver/ranges/valid.js";
import { compareVersions, type VersionScheme } from "./compare.ts";

/** Such as `>=1.4.0` and `<2.0.0`, all of which a version must meet. */
function clausesOf(part: string, scheme: VersionScheme): string[] {
  if (scheme === "pep440") return part.replaceAll(" ", "").split(",");
  const spelt = validRange(part, { loose: true, includePrerelease: true }) ?? part;
  return spelt === "*" ? [] : spelt.split(" ");
}

function boundOf(clause: string): { operator: string; version: string } {
  const [, operator = "", version = ""] = /^([<>]=?|==|)(.*)$/s.exec(clause) ?? [];
  return { operator: /[<>]/.test(operator) ? operator : "=", version };
}

function implies(inner: string, outer: string, scheme: VersionScheme): boolean {
  const [narrow, wide] = [boundOf(inner), boundOf(outer)];
  const order = compareVersions(narrow.version, wide.version, scheme);
  if (Number.isNaN(order)) return inner === outer;
  const goesOtherWay = ["<", ">"].some(
    (way) => narrow.operator.includes(way) && !wide.operator.includes(way),
  );
  if (goesOtherWay) return false;
  if (order === 0) return wide.operator.includes("=") || !narrow.operator.includes("=");
  return wide.operator.includes(order < 0 ? "<" : ">");
}

/** For one alternative of each range. */
export function holdsAllOf(outer: string, inner: string, scheme: VersionScheme): boolean {
  const narrow = clausesOf(inner, scheme);
  return clausesOf(outer, scheme).every((wide) => narrow.some((each) => implies(each, wide, scheme)));
}
