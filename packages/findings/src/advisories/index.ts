export type { Advisory } from "./advisory.ts";
export { type BadSkill, badSkillFinding } from "./bad-skills.ts";
export { bundledAdvisories } from "./bundled.ts";
export { type Flaw, flawsOf } from "./flaws.ts";
export { type AdvisoryMatch, advisoryFindings, matchAdvisories, packageFindings } from "./match.ts";
export { readOsv } from "./osv.ts";
export { type NamedPackage, packagesOf } from "./packages.ts";
export { affectedRange } from "./range.ts";
