// Files to and from the server. Both functions reject with a message for the user.

const MAX_MEGABYTES = 500;

async function post(path, options) {
  const response = await fetch(path, { method: "POST", ...options }).catch(() => {
    throw new Error("The server cannot be reached, or the file has changed. Try again.");
  });
  if (response.ok) return response;
  throw Object.assign(new Error((await response.json()).error), { status: response.status });
}

/** Sends the file as the body, with its ending and `query` in the address. Gives the answer. */
export async function upload(action, file, query = {}) {
  if (file.size > MAX_MEGABYTES * 1e6)
    throw new Error(`The file is larger than ${MAX_MEGABYTES} MB, the limit. Split it.`);
  const ending = file.name.slice(file.name.lastIndexOf("."));
  const address = `/api/upload/${action}?${new URLSearchParams({ ending, ...query })}`;
  return (await post(address, { body: file })).json();
}

/** Saves the file that the server answers with. Gives the answer's headers. */
export async function download(action, body = {}) {
  const response = await post(`/api/download/${action}`, {
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return response.headers;
}
