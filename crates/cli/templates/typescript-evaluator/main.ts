// Where proposals share a ticket, keeps the one with the best score after a bonus for waiting.

import { evaluator, parameter, withoutOverlap } from "./matchwright/evaluator.js";

export default evaluator({
  // A queue can change these without a new build.
  parameters: {
    bonus: parameter(5, "What each second of the longest wait is worth.", { minimum: 0 }),
  },

  run({ bonus }, candidates) {
    const worth = candidates.map(
      ({ score, waits }) => (score || 0) + bonus * Math.max(0, ...waits),
    );
    const order = [...candidates.keys()].sort((a, b) => worth[b] - worth[a]);
    return withoutOverlap(candidates, order);
  },
});
