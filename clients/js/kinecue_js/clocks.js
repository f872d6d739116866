// Relating this page's clock to the server's, so that no stall can make an old message look fresh.

const DRIFT = 0.0005; // The most by which two machines' clocks differ in pace.
const SLEPT_FROM_S = 0.05;

/** Seconds that may stand still while the machine sleeps. */
export const running = () => performance.now() / 1000;

let wallLead = Date.now() / 1000 - running();
let slept = 0;

/** Seconds that never go back, and go on while the machine sleeps. */
export function now() {
  const [before, awake] = [wallLead, running()];
  wallLead = Date.now() / 1000 - awake;
  if (wallLead - before > SLEPT_FROM_S) slept += wallLead - before;
  return awake + slept;
}

/**
 * The earliest that one clock can have read, at a reading of another.
 * A message arrives after it has left, so each gives such a bound. The promptest give the tightest.
 */
export class LowerBound {
  #given;
  #atLeast;

  constructor(given, atLeast) {
    [this.#given, this.#atLeast] = [given, atLeast];
  }

  at(given) {
    return this.#atLeast + given - this.#given - DRIFT * Math.abs(given - this.#given);
  }

  note(given, atLeast) {
    if (atLeast > this.at(given)) [this.#given, this.#atLeast] = [given, atLeast];
  }
}
