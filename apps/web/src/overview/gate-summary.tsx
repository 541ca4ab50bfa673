import { gateNames, gateStates } from "@ambit/schema";
import type { ReactNode } from "react";
import { useApi } from "../api/hooks.ts";
import { toneOf } from "../kit/badge.tsx";
import { ShareBar } from "../kit/charts.tsx";
import { percent, sentence, sum } from "../kit/format.ts";
import { TextLink } from "../kit/link.tsx";
import { Section } from "../kit/page.tsx";
import { Loaded } from "../kit/states.tsx";

/** Stands where the trend will be, until there are two days to compare. */
export function GateSummary(): ReactNode {
  return (
    <Section
      boxed
      title="The four gates"
      about="Across everyone's clients. From tomorrow, the trend shows here."
      actions={<TextLink to="/reach">By client</TextLink>}
    >
      <Loaded query={useApi("GET /gates", {})}>
        {({ items }) =>
          gateNames.map((gate) => {
            const cells = items.filter((cell) => cell.gate === gate);
            const shares = gateStates.map((state) => ({
              label: sentence(state),
              tone: toneOf(state),
              value: sum(cells.map((cell) => cell[state])),
            }));
            const open = sum(cells.map((cell) => cell.open));
            return (
              <div key={gate} className="bar-row">
                {sentence(gate)}
                <ShareBar shares={shares} />
                <TextLink
                  to="/accounts"
                  search={{ gate, gateState: "open" }}
                >{`${percent(open, sum(shares.map((share) => share.value)))} open`}</TextLink>
              </div>
            );
          })
        }
      </Loaded>
      <ul className="legend">
        {gateStates.map((state) => (
          <li key={state} data-tone={toneOf(state)}>
            {sentence(state)}
          </li>
        ))}
      </ul>
    </Section>
  );
}
