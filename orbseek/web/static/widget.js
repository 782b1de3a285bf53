// A search dialog for any site. /widget.js is typing.js, the STYLE in widget.css, and this.
// It writes no markup and no inline style, so crawled text stays text and a strict policy allows it.

const script = document.currentScript;
const { label = "Search", filters = "", token, theme = "", keys } = script.dataset;
const root = new URL(".", script.src);
const typing = new Typing(`${root}api/`, token ? { Authorization: `Bearer ${token}` } : {});
const OPENERS = "[data-orbseek]";
const HITS = 8;

const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLE);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Neither the site's styles nor ours pass through a shadow root.
function isolated(tag, content) {
  const host = document.createElement(tag);
  host.dataset.theme = theme;
  host.attachShadow({ mode: "open" }).append(content);
  host.shadowRoot.adoptedStyleSheets = [sheet];
  return host;
}

const icon = () => element("span", { className: "icon" });
const input = element("input", {
  role: "combobox", ariaLabel: label, ariaAutoComplete: "list", ariaExpanded: "false", dir: "auto",
  placeholder: label, autocomplete: "off", autocapitalize: "none", spellcheck: false, enterKeyHint: "go",
});
const closer = element("button", { onclick: () => dialog.close() }, "Close");
const list = element("div", { id: "hits", role: "listbox", ariaLabel: "Hits", hidden: true });
const status = element("span", { role: "status" });
const all = element("a", { hidden: true }, "See them all");
const dialog = element(
  "dialog",
  { ariaLabel: label, lang: "en" },
  element("div", { className: "box" }, icon(), input, closer),
  list,
  element("div", { className: "foot" }, status, all),
);
const dialogHost = isolated("orbseek-dialog", dialog);
input.setAttribute("aria-controls", list.id);

let chosen = 0;
let searching; // ends when the hits are those of what is typed

function open() {
  if (!dialogHost.isConnected) document.body.append(dialogHost); // some sites swap their body
  if (!dialog.open) dialog.showModal();
  input.select();
}

async function search() {
  const asked = new URLSearchParams(filters);
  asked.set("q", input.value);
  if (!input.value.trim()) {
    typing.cancel();
    typing.showed(undefined);
    return show([], "");
  }
  try {
    const text = await typing.fetch(`${root}api/search?${asked}&k=${HITS}&partial=true`);
    if (text === undefined) return;
    const { error, hits, total, corrected } = JSON.parse(text);
    if (error) return show([], error);
    const count = total === 1 ? "1 hit" : `${total.toLocaleString("en")} hits`;
    all.href = `${root}?${asked}&partial=true`;
    show(hits, total ? count + (corrected ? ` for “${corrected}”` : "") : "No hits. Try other words.", total);
    typing.showed(asked);
  } catch (error) {
    show([], "The search cannot be reached.");
    console.error(`orbseek: ${root} must be running, with --cors ${location.origin}`, error);
  }
}

function show(hits, message, total = 0) {
  list.replaceChildren(...hits.map(option));
  list.hidden = !hits.length;
  input.ariaExpanded = String(!list.hidden);
  status.textContent = message;
  all.hidden = total <= hits.length;
  choose(0);
}

function option(hit, place) {
  const isWeb = /^https?:\/\//.test(hit.url); // an imported address could be a script
  const href = isWeb ? hit.url : `${root}text?${new URLSearchParams({ id: hit.id })}`;
  const trail = hit.trail.filter((heading) => !hit.title.includes(heading)).join(" › ");
  const line = (className, ...text) => element("span", { className, dir: "auto" }, ...text);
  return element(
    "a",
    { id: `hit-${place}`, role: "option", href, tabIndex: -1, onpointermove: () => mark(place) },
    line("title", hit.title || hit.id),
    line("trail", trail),
    line("snippet", ...marked(hit)),
  );
}

function* marked({ snippet, highlights }) {
  const characters = [...snippet]; // the offsets count code points
  let at = 0;
  for (const [start, end] of highlights) {
    yield characters.slice(at, start).join("");
    yield element("mark", {}, characters.slice(start, end).join(""));
    at = end;
  }
  yield characters.slice(at).join("");
}

function mark(place) {
  chosen = place;
  [...list.children].forEach((item, at) => (item.ariaSelected = String(at === place)));
  input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
}

function choose(place) {
  mark(place);
  list.children[place]?.scrollIntoView({ block: "nearest" });
}

input.addEventListener("input", () => (searching = search()));
input.addEventListener("keydown", async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  await searching;
  const count = list.children.length;
  if (step && count) choose((chosen + step + count) % count);
  else if (dialog.open) list.children[chosen]?.click();
});

// A hit may be on this very page, which then stays.
dialog.addEventListener("click", ({ target }) => (target === dialog || target.closest("a")) && dialog.close());
dialog.addEventListener("close", () => typing.finish());
for (const type of ["keydown", "keypress", "keyup"]) {
  dialog.addEventListener(type, (event) => event.stopPropagation()); // or the site's shortcuts fire
}

function openOnShortcut(event) {
  const [target] = event.composedPath();
  const isWriting = target.isContentEditable || target.matches?.("input, textarea, select");
  if (isWriting || event.key !== (event.ctrlKey || event.metaKey ? "k" : "/")) return;
  event.preventDefault();
  event.stopPropagation(); // many sites have a search box of their own on the same key
  open();
}

if (keys !== "off") addEventListener("keydown", openOnShortcut, { capture: true });
document.addEventListener("click", (event) => {
  if (!event.target.closest?.(OPENERS)) return;
  event.preventDefault();
  open();
});

function addButton() {
  if (document.querySelector(OPENERS)) return;
  const hint = keys === "off" ? "" : element("kbd", { ariaHidden: "true" }, "/");
  const properties = { className: "opener", ariaHasPopup: "dialog", onclick: open };
  const button = element("button", properties, icon(), label, hint);
  const host = isolated("orbseek-button", button);
  if (document.body.contains(script)) return script.after(host);
  button.classList.add("floating");
  document.body.append(host);
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", addButton);
else addButton();
