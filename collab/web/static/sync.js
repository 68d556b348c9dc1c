// Keeps one session in step with the server. Saves and actions go one at a time, in order.

import { call } from "./api.js";

const TAB = crypto.getRandomValues(new Uint32Array(2)).join("-");
const SAVE_AFTER_MS = 300;
const RETRY_AFTER_MS = 3000;
const KEEPALIVE_BYTES = 60_000;
const CHANGED_MEANWHILE = "This stage was changed in another tab or by a colleague. Read it first.";

class SessionSync {
  /** The server's last word on the session. */
  view = null;
  /** The open stage as this tab has it: {text, context, phq9, locked}. */
  work = null;
  /** `work` has changes that the server has not confirmed. */
  unsaved = false;
  /** The stage changed elsewhere while `work` was unsaved. Nothing is saved until `resolve`. */
  conflict = false;
  /** Why the last save failed. */
  saveError = null;
  /** Called after any change, with true if `work` was replaced by the server's. */
  onchange = () => {};

  #number;
  #revision;
  #lastSent = 0;
  #queue = Promise.resolve();
  #timer;

  constructor(id) {
    this.id = id;
  }

  edit(changes) {
    this.work = { ...this.work, ...changes };
    this.unsaved = true;
    this.#saveIn(SAVE_AFTER_MS);
    this.onchange(false);
  }

  /** Save, then run an action on the session. */
  act(action, more = {}) {
    return this.#inTurn(() => this.#send(action, { session_id: this.id, ...more }));
  }

  /** Save, then run an action on the open stage, unless a refresh ahead of it brings other text. */
  actOnStage(action, more = {}) {
    const seen = this.work;
    return this.#inTurn(() => {
      if (this.work !== seen) throw new Error(CHANGED_MEANWHILE);
      return this.#send(action, { ...this.#stage(), ...more });
    });
  }

  ask() {
    return this.aside("ask");
  }

  /** Runs outside the queue, so that typing is still saved while the model thinks. */
  async aside(action, more) {
    const stage = await this.#inTurn(() => this.#stage());
    try {
      await call(action, more ? { session_id: this.id, ...more } : stage);
    } finally {
      await this.refresh();
    }
  }

  refresh() {
    return this.act("session_view").catch(() => {});
  }

  /** End a conflict, with this tab's text or with the newer one. */
  resolve(keepMine) {
    const mine = this.work;
    this.conflict = this.unsaved = false;
    this.#take(this.view.open_stage);
    if (keepMine) this.edit(mine);
    this.onchange(true);
  }

  /** Send a last save as the page closes. False if it may not arrive. */
  saveOnLeaving() {
    if (!this.unsaved) return true;
    if (this.conflict || this.saveError) return false;
    const body = this.#nextSave();
    call("save_stage", body, { keepalive: true }).catch(() => {});
    return new Blob([JSON.stringify(body)]).size < KEEPALIVE_BYTES;
  }

  #stage() {
    return { session_id: this.id, number: this.#number, revision: this.#revision };
  }

  #nextSave() {
    this.#lastSent = Math.max(this.#lastSent, this.#revision) + 1;
    return { ...this.#stage(), work: this.work, next_revision: this.#lastSent, tab: TAB };
  }

  #saveIn(delay) {
    // A pending timer is left alone, so that steady typing is saved too.
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#inTurn(() => {}).catch(() => {});
    }, delay);
  }

  #inTurn(step) {
    const done = this.#queue.then(async () => {
      if (this.unsaved && !this.conflict) await this.#save();
      if (this.conflict) throw new Error("First choose which version of this stage to keep.");
      return step();
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  async #save() {
    const body = this.#nextSave();
    try {
      await this.#send("save_stage", body, () => {
        this.#revision = body.next_revision;
        this.unsaved = this.work !== body.work;
        this.saveError = null;
      });
    } catch (error) {
      this.saveError = this.conflict ? null : error;
      if (!this.conflict) this.#saveIn(RETRY_AFTER_MS);
      this.onchange(false);
      throw error;
    }
  }

  async #send(action, body, confirmed = () => {}) {
    try {
      const view = await call(action, body);
      confirmed();
      this.#adopt(view);
    } catch (error) {
      // The stage has moved on, or its policy was suspended.
      if ([409, 503].includes(error.status))
        this.#adopt(await call("session_view", { session_id: this.id }));
      throw error;
    }
  }

  #adopt(view) {
    const stage = view.open_stage;
    if (stage?.writer === TAB && stage.number === this.#number) this.#revision = stage.revision;
    const moved = stage?.number !== this.#number || stage?.revision !== this.#revision;
    this.view = view;
    this.conflict = moved && this.unsaved;
    if (moved && !this.unsaved) this.#take(stage);
    this.onchange(moved && !this.conflict);
  }

  #take(stage) {
    this.work = stage?.work ?? null;
    this.#number = stage?.number;
    this.#revision = stage?.revision;
  }
}

/** Whether a policy advises in the session: it has one, which is not suspended. */
export const advised = ({ policy }) => !["none", "suspended"].includes(policy.state);

// A session that the user has left keeps its sync, which goes on saving.
const opened = new Map();

export function syncFor(id) {
  if (!opened.has(id)) opened.set(id, new SessionSync(id));
  return opened.get(id);
}

window.addEventListener("beforeunload", (event) => {
  const unsafe = [...opened.values()].filter((sync) => !sync.saveOnLeaving());
  if (unsafe.length || document.querySelector("dialog[open] textarea")) event.preventDefault();
});

// Tablets close a hidden page without `beforeunload`.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) opened.forEach((sync) => sync.saveOnLeaving());
});
