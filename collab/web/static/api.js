// Calls to the server.

const UNREACHABLE =
  "The server cannot be reached. What you typed is still here; keep this tab open.";

/** Rejects with an error whose `message` is for the user and whose `status` is HTTP's, or 0. */
export async function call(action, body = {}, { keepalive = false } = {}) {
  let status = 0;
  let answer = { error: UNREACHABLE };
  try {
    const response = await fetch(`/api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      keepalive,
    });
    answer = await response.json();
    status = response.status;
  } catch {
    // Reported below as unreachable.
  }
  if (status === 200) return answer;
  throw Object.assign(new Error(answer.error), { status });
}

/** The signed-in user, and the constants that the server owns. */
export const about = await call("about");
