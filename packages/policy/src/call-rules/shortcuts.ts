// Most rules are about another tool, or an argument that the call lacks. In CEL one false operand makes `&&` false
// whatever the others give, so such a rule can be ruled out without the evaluator.
import type { parse } from "@bufbuild/cel";

export type Expression = ReturnType<typeof parse>["expr"];
export type Facts = { arguments: Map<string, unknown> } & Record<TextVariable, string>;
type TextVariable = (typeof textVariables)[number];
type Requirement = (facts: Facts) => boolean;

const textVariables = ["server", "tool", "account", "group"] as const;

function nameOf(expression: Expression | undefined): string | undefined {
  return expression?.exprKind.case === "identExpr" ? expression.exprKind.value.name : undefined;
}

/** Tests that must all hold for the expression to be anything but false. */
export function requirementsOf({ exprKind: node }: Expression): Requirement[] {
  if (node.case === "selectExpr" && node.value.testOnly && nameOf(node.value.operand) === "arguments") {
    return [(facts) => facts.arguments.has(node.value.field)];
  }
  if (node.case !== "callExpr") return [];
  if (node.value.function === "_&&_") return node.value.args.flatMap(requirementsOf);
  const [left, right] = node.value.args;
  const variable = textVariables.find((name) => name === nameOf(left));
  const constant = right?.exprKind.case === "constExpr" ? right.exprKind.value.constantKind : undefined;
  if (node.value.function !== "_==_" || !variable || constant?.case !== "stringValue") return [];
  return [(facts) => facts[variable] === constant.value];
}
