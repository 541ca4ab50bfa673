// Most rules are about another tool, or an argument that the call lacks. In CEL one false operand makes `&&` false
// whatever the others give, so the operands can be evaluated apart, each no more often than it can change.
import type { parse } from "@bufbuild/cel";

export type Expression = ReturnType<typeof parse>["expr"];
export type ToolFacts = Record<(typeof toolVariables)[number], string>;

/** The same in every call of one tool. */
export const toolVariables = ["server", "tool", "account", "group"] as const;

/** Visits the expression and all within it. `bound` names the variables of the macros around each. */
export function* nodesOf(
  expression: Expression | undefined,
  bound: string[] = [],
): Generator<{ node: Expression["exprKind"]; bound: string[] }> {
  if (!expression) return;
  const node = expression.exprKind;
  yield { node, bound };
  for (const operand of operandsOf(node)) yield* nodesOf(operand, bound);
  if (node.case === "comprehensionExpr")
    yield* nodesOf(node.value.loopStep, [...bound, node.value.iterVar, node.value.accuVar]);
}

function operandsOf(node: Expression["exprKind"]): (Expression | undefined)[] {
  switch (node.case) {
    case "selectExpr":
      return [node.value.operand];
    case "callExpr":
      return [node.value.target, ...node.value.args];
    case "listExpr":
      return node.value.elements;
    case "structExpr":
      return node.value.entries.flatMap(({ keyKind, value }) =>
        keyKind.case === "mapKey" ? [keyKind.value, value] : [value],
      );
    case "comprehensionExpr":
      return [node.value.iterRange];
    default:
      return [];
  }
}

function conjunctsOf(expression: Expression): Expression[] {
  const node = expression.exprKind;
  const isConjunction = node.case === "callExpr" && node.value.function === "_&&_";
  return isConjunction ? node.value.args.flatMap(conjunctsOf) : [expression];
}

function conjunction(args: Expression[]): Expression {
  return {
    $typeName: "cel.expr.Expr",
    id: 0n,
    exprKind: { case: "callExpr", value: { $typeName: "cel.expr.Expr.Call", function: "_&&_", args } },
  };
}

/** `name`, if the expression is `has(arguments.name)`. */
function testedArgument({ exprKind: node }: Expression): string | undefined {
  if (node.case !== "selectExpr" || !node.value.testOnly) return undefined;
  const operand = node.value.operand?.exprKind;
  return operand?.case === "identExpr" && operand.value.name === "arguments" ? node.value.field : undefined;
}

function isAboutToolAlone(expression: Expression): boolean {
  return [...nodesOf(expression)].every(
    ({ node, bound }) => node.case !== "identExpr" || [...toolVariables, ...bound].includes(node.value.name),
  );
}

/** A condition holds if `perTool` and `perCall` do, and the call has the arguments named. */
export function splitCondition(expression: Expression): {
  perTool: Expression;
  argumentNames: string[];
  perCall: Expression;
} {
  const perTool: Expression[] = [];
  const argumentNames: string[] = [];
  const perCall: Expression[] = [];
  for (const operand of conjunctsOf(expression)) {
    const name = testedArgument(operand);
    if (name === undefined) (isAboutToolAlone(operand) ? perTool : perCall).push(operand);
    else argumentNames.push(name);
  }
  return { perTool: conjunction(perTool), argumentNames, perCall: conjunction(perCall) };
}
