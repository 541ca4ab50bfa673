// The only door to the CEL library, which returns errors as truthy values and trips over plain objects.
import { type CelInput, celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { RE2JS } from "@bufbuild/re2";
import { isRecord } from "../formats/index.ts";
import { helpers } from "./helpers.ts";
import { conditionReference } from "./reference.ts";
import { type Expression, type Facts, requirementsOf } from "./shortcuts.ts";

export type Bindings = Facts & { arguments: Map<string, CelInput>; session: CelInput };
export type Condition = (bindings: Bindings) => boolean | { error: string };
type ConditionProblem = { message: string; line?: number; column?: number };

const MAX_CACHED_PATTERNS = 2000;
const variableNames = Object.keys(conditionReference.variables);
const typeNames = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const patterns = new Map<string, RE2JS>();
const environment = celEnv({ funcs: [...strings, ...helpers], re2: { compile: compilePattern } });

/** The library would compile a pattern again on every call. */
function compilePattern(pattern: string): RE2JS {
  const compiled = patterns.get(pattern) ?? RE2JS.compile(pattern);
  if (patterns.size < MAX_CACHED_PATTERNS) patterns.set(pattern, compiled);
  return compiled;
}

function toCelInput(value: unknown): CelInput {
  if (Array.isArray(value)) return value.map(toCelInput);
  return isRecord(value) ? toCelMap(value) : (value as CelInput);
}

/** Maps at every depth, so that keys such as `constructor` are only keys. Null members are left out. */
export function toCelMap(value: Record<string, unknown>): Map<string, CelInput> {
  const members = new Map<string, CelInput>();
  for (const [key, member] of Object.entries(value)) {
    if (member !== null) members.set(key, toCelInput(member));
  }
  return members;
}

function checkCall(name: string, operands: Expression[], isMethod: boolean): void {
  if (!/^[a-z]/i.test(name) || name === "quote") return;
  const overloads = [...(environment.funcs.find(name) ?? [])];
  if (overloads.length === 0) throw new Error(`There is no function named ${name}`);
  const fits = overloads.some(
    (overload) => overload.arguments.length === operands.length && Boolean(overload.target) === isMethod,
  );
  if (!fits) throw new Error(`${name} is called as ${overloads.map((overload) => overload.id).join(" or ")}`);
  const last = operands.at(-1)?.exprKind;
  const constant = last?.case === "constExpr" ? last.value.constantKind : undefined;
  if (name === "matches" && constant?.case === "stringValue") compilePattern(constant.value);
}

/** Throws for a misspelt name or a bad pattern, which would otherwise show only by denying calls. */
function checkNames(expression: Expression | undefined, known: string[]): void {
  const node = expression?.exprKind;
  switch (node?.case) {
    case "identExpr":
      if (known.includes(node.value.name)) return;
      throw new Error(`There is no variable named ${node.value.name}. Use ${variableNames.join(", ")}`);
    case "selectExpr":
      return checkNames(node.value.operand, known);
    case "callExpr":
      checkCall(node.value.function, node.value.args, node.value.target !== undefined);
      for (const operand of [node.value.target, ...node.value.args]) checkNames(operand, known);
      return;
    case "listExpr":
      for (const element of node.value.elements) checkNames(element, known);
      return;
    case "structExpr":
      for (const entry of node.value.entries) checkNames(entry.value, known);
      return;
    case "comprehensionExpr":
      checkNames(node.value.iterRange, known);
      return checkNames(node.value.loopStep, [...known, node.value.iterVar, node.value.accuVar]);
    default:
      return;
  }
}

function toProblem(error: unknown): ConditionProblem {
  if (error instanceof RangeError) return { message: "The condition is nested too deeply" };
  const { message } = error as Error;
  const located = /^<input>:(\d+):(\d+): (.*)/s.exec(message);
  return located
    ? { message: located[3] ?? message, line: Number(located[1]), column: Number(located[2]) }
    : { message };
}

/** What is wrong with a condition, as far as that shows without a call. */
export function checkCondition(source: string): ConditionProblem | undefined {
  try {
    checkNames(parse(source).expr, [...variableNames, ...typeNames, "strings"]);
    return undefined;
  } catch (error) {
    return toProblem(error);
  }
}

export function compileCondition(source: string): Condition {
  try {
    const { expr } = parse(source);
    const evaluate = plan(environment, expr);
    const requirements = requirementsOf(expr);
    return (bindings) => {
      if (!requirements.every((holds) => holds(bindings))) return false;
      const result = evaluate(bindings);
      if (typeof result === "boolean") return result;
      return { error: isCelError(result) ? result.message : "The condition gave neither true nor false" };
    };
  } catch (error) {
    const failure = { error: toProblem(error).message };
    return () => failure;
  }
}
