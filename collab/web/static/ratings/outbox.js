// Sends a rater's changes in order, and keeps each in the browser until the server has it.

import { about, call } from "../api.js";

const PREFIX = `rating:${encodeURIComponent(about.user.name)}:`;
const RETRY_MS = 1500;
const IDLE_SECONDS = 120;

const waiting = [localStorage, sessionStorage]
  .flatMap((store) => Object.entries(store))
  .filter(([key]) => key.startsWith(PREFIX))
  .map(([, kept]) => JSON.parse(kept))
  .sort((a, b) => a.order - b.order);
let order = waiting.at(-1)?.order ?? 0;
let sending;
let refusal;

/** Gets the error that is holding changes up, or nothing once they flow again. */
export const outbox = { ontrouble: () => {} };

export function send(assignment_id, change) {
  order = Math.max(order + 1, Date.now());
  const token = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const kept = { order, body: { assignment_id, token, change, seconds: clock.take() } };
  waiting.push(kept);
  sending ??= drain();
  storeFor(change).setItem(PREFIX + token, JSON.stringify(kept));
}

/** Resolves when all is sent, with the error if the server refused a change since the last call. */
export async function sent() {
  if (waiting.length) await (sending ??= drain());
  const refused = refusal;
  refusal = undefined;
  return refused;
}

// A rater's words may quote a patient, so they last no longer than the tab.
const storeFor = (change) => (change.comment || change.skip_reason ? sessionStorage : localStorage);

async function drain() {
  while (waiting.length) {
    const { body } = waiting[0];
    try {
      await call("save_answer", body, { keepalive: true });
      outbox.ontrouble();
    } catch (error) {
      outbox.ontrouble(error);
      // A 403 is waited out like a 401, since somebody else may have signed in on this browser.
      if (![400, 409].includes(error.status)) {
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        continue;
      }
      refusal = error;
    }
    waiting.shift();
    storeFor(body.change).removeItem(PREFIX + body.token);
  }
  sending = undefined;
}

/** Active time: the tab is in view, and a pause with no input counts for two minutes at most. */
export const clock = {
  seconds: 0,
  since: performance.now(),
  inView: !document.hidden,
  tick() {
    const now = performance.now();
    if (this.inView) this.seconds += Math.min((now - this.since) / 1000, IDLE_SECONDS);
    Object.assign(this, { since: now, inView: !document.hidden });
  },
  take() {
    this.tick();
    const { seconds } = this;
    this.seconds = 0;
    return seconds;
  },
};
for (const type of ["keydown", "pointerdown", "wheel", "visibilitychange"]) {
  document.addEventListener(type, () => clock.tick(), { passive: true });
}
