// Text from the server only ever becomes text nodes: nothing here parses HTML.

const form = document.querySelector("#search");
const signIn = document.querySelector("#sign-in");
const status = document.querySelector("#status");
const list = document.querySelector("#hits");
const welcome = status.textContent;

const REASONS = {
  fits: "the sentence fits as it is",
  check: "no rewrite passed the check",
  deadline: "out of time",
  overload: "the server is busy",
  language: "not English",
  unsuitable: "not one ordinary sentence",
  error: "the model failed",
};

// Credentials stay in this tab's memory.
const headers = { "Content-Type": "application/json" };
if (document.body.dataset.userHeader) headers[document.body.dataset.userHeader] = userId();
let searching = new AbortController();

function userId() {
  const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    return (localStorage.snippetizerUser ??= fresh);
  } catch {
    return fresh; // storage is blocked
  }
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** `parts` alternate between plain text and marked text. */
function marked(parts) {
  return parts.map((text, i) => (i % 2 ? element("mark", text) : text));
}

function describe({ method, fallback_reason: reason }) {
  return method === "abstractive" ? "rewritten" : ["quoted", REASONS[reason]].filter(Boolean).join(": ");
}

function showHit(hit, ordinal, experiment) {
  const item = document.querySelector("#hit").content.firstElementChild.cloneNode(true);
  const part = (selector) => item.querySelector(selector);
  part(".title").append(hit.title || hit.headline || hit.id);
  part(".generated").hidden = !hit.headline;
  part(".fragment p").append(...marked(hit.fragment));
  if (hit.snippet) {
    part(".snippet p").append(...marked(hit.snippet.parts));
    part(".method").append(describe(hit.snippet));
    part(".snippet").classList.add(hit.snippet.method);
  }
  // A user in an experiment sees one arm, and is not told which.
  if (experiment) part(hit.snippet ? ".fragment" : ".snippet").remove();
  part(".source h3").append(`Source · ${hit.id}`);
  for (const passage of hit.source) {
    part(".source").append(Object.assign(element("p", ...marked(passage)), { dir: "auto" }));
  }

  const opener = part("h2 button");
  opener.addEventListener("click", () => {
    part(".source").hidden = !part(".source").hidden;
    opener.ariaExpanded = String(!part(".source").hidden);
  });
  if (experiment) opener.addEventListener("click", () => report(experiment, hit, ordinal), { once: true });
  return item;
}

function report({ query_id }, hit, ordinal) {
  const event_attributes = { object: { object_id: hit.id }, position: { ordinal } };
  navigator.sendBeacon("click", JSON.stringify({ action_name: "click", query_id, event_attributes }));
}

function say(message, { failed = false } = {}) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
}

async function search() {
  searching.abort();
  const { signal } = (searching = new AbortController());
  const query = form.elements.q.value.trim();
  document.title = query ? `${query} · Snippetizer` : "Snippetizer";
  list.replaceChildren();
  if (!query) return say(welcome);
  say("Searching…");
  try {
    const body = JSON.stringify({ query, index: form.elements.index.value.trim() });
    const response = await fetch("search", { method: "POST", headers, body, signal });
    const { hits, field, experiment, ms, error } = await response.json();
    signIn.hidden = response.status !== 401 && response.status !== 403;
    if (!signIn.hidden) signIn.elements.user.focus();
    if (!response.ok) return say(error, { failed: true });
    list.classList.toggle("blind", Boolean(experiment));
    list.replaceChildren(...hits.map((hit, i) => showHit(hit, i + 1, experiment)));
    const count = hits.length === 1 ? "1 hit" : `${hits.length} hits`;
    say(hits.length ? `${count} in ${ms} ms` : `Nothing matches in the field “${field}”.`);
  } catch {
    if (!signal.aborted) say("The server did not answer.", { failed: true });
  }
}

function searchFromAddress() {
  const given = new URLSearchParams(location.search);
  for (const input of [form.elements.q, form.elements.index]) input.value = given.get(input.name) ?? input.defaultValue;
  search();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  history.pushState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  search();
});

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  const { user, secret } = Object.fromEntries(new FormData(signIn));
  const basic = btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${secret}`)));
  headers.Authorization = user ? `Basic ${basic}` : `ApiKey ${secret.trim()}`;
  signIn.reset();
  form.elements.q.focus();
  search();
});

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const stops = [form.elements.q, ...list.querySelectorAll("h2 button")];
  const here = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = event.key === "/" && !event.target.matches("input") ? stops[0] : here >= 0 && stops[here + step];
  if (next && !event.isComposing) {
    event.preventDefault();
    next.focus();
    next.select?.();
  }
});

addEventListener("popstate", searchFromAddress);
if (location.search) searchFromAddress();
