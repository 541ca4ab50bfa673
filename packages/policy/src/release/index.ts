export { usualReporterPath } from "../rules/plan.ts";
export { type CompiledPolicy, compilePolicy } from "./compile.ts";
export { createJudge, type Judge, type Judgement } from "./judge.ts";
