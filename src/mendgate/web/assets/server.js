// The page's requests to the process that served it.

const UNREACHABLE = "Mendgate does not answer. Check that `mendgate serve` is still running.";

async function request(path, options) {
  // Unlike a relative address, this one leaves out a key that was typed into the address bar.
  const address = new URL(`ui/${path}`, location.origin + location.pathname);
  const response = await fetch(address, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error?.message ?? `The server answered with status ${response.status}.`);
}

export async function get(path, parameters = {}) {
  return (await request(`${path}?${new URLSearchParams(parameters)}`)).json();
}

const asJson = (method, body, signal) => ({
  method,
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
  signal,
});

export async function send(method, path, body) {
  return (await request(path, asJson(method, body))).json();
}

/** Starts long work, reports each of its events, and gives its result. */
export async function watch(path, body, signal, onEvent) {
  const response = await request(path, asJson("POST", body, signal));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done)
      throw new Error("The connection closed before the answer came. See the server's log.");
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const update of lines.filter(Boolean).map((line) => JSON.parse(line))) {
      if (update.error) throw new Error(update.error.message);
      if (!update.event) return update;
      onEvent(update.event);
    }
  }
}
