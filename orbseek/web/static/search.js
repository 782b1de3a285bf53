// Hits as you type, keys, and the filters' menus. The pages work without any of it.
// typing.js and completions.js are loaded before it.

const form = document.querySelector("#search");
const input = form.elements.q;
const status = document.querySelector("#status");
const root = new URL(form.getAttribute("action"), location.origin);
const typing = new Typing(`${root}api/`);
const ownMarkup = { createHTML: (html) => html }; // the server has escaped all crawled text
const markup = window.trustedTypes?.createPolicy("orbseek", ownMarkup) ?? ownMarkup;

// A cookie stands for the token from here on, so a copied address need not give it away.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

let settled = view(); // what belongs to the page's address
let typedAddress; // of the hits that typing has put in its place

function view() {
  const main = document.querySelector("main");
  const { title, body } = document;
  return { main, title, kind: body.className, query: input.value, search: location.search };
}

function show({ main, title }) {
  document.querySelector("main").replaceWith(main);
  document.title = title;
  nameLanguages();
}

// A filter's button adds its value after the one that it replaces.
function parameters(data = new FormData(form)) {
  return new URLSearchParams([...new Map(data)].filter(([name, value]) => value || name === "q"));
}

async function searchAsTyped() {
  const asked = parameters();
  const url = `${root}?${asked}&partial=true`;
  const html = await typing.fetch(url).catch(() => undefined); // Enter will show what is wrong
  const page = html && new DOMParser().parseFromString(markup.createHTML(html), "text/html");
  const main = page && page.querySelector("main");
  if (!main) return;
  const menu = document.querySelector(".filter[open]")?.id; // opened while these were on their way
  show({ main, title: page.title });
  if (menu) openMenu(document.getElementById(menu));
  scrollTo(0, 0);
  status.textContent = main.querySelector(".count, .empty > *")?.textContent ?? "";
  typedAddress = url;
  typing.showed(asked.get("q").trim() ? asked : undefined);
}

const completions = offerCompletions(input, {
  url: () => {
    const asked = parameters();
    asked.delete("sort");
    return `${root}api/suggest?${asked}`;
  },
  otherwise: () => moveAmongHits(1),
});

input.addEventListener("input", () => {
  document.body.className = "typing";
  searchAsTyped();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  typing.cancel();
  typing.forget(); // this search is logged as it is
  location.assign(`${root}?${parameters(new FormData(form, event.submitter))}`);
});

// Typing makes no history, until one of its hits is followed: Back must then lead to those hits.
document.addEventListener("click", ({ target }) => {
  if (!(typedAddress && target.closest("main a"))) return;
  typing.cancel();
  typing.finish();
  history.pushState(null, "", typedAddress);
  settled = view();
  typedAddress = undefined;
});

addEventListener("popstate", () => location.search !== settled.search && location.reload());

// The back/forward cache keeps a page as it was left, with the next query in its box.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  if (location.search !== settled.search) return location.reload();
  if (typedAddress) show(settled);
  document.body.className = settled.kind;
  typedAddress = undefined;
  input.value = settled.query;
  completions.close();
  closeMenus();
});

function moveAmongHits(step) {
  const links = [...document.querySelectorAll(".hits h2 a, a[rel=next]")];
  const at = links.findIndex((link) => (link.closest("li") ?? link).contains(document.activeElement));
  links[at + step]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.target === input || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    input.focus();
    input.select();
  } else if (event.key === "j" || event.key === "k") {
    moveAmongHits(event.key === "j" ? 1 : -1);
  } else if (event.key === "Escape") {
    document.querySelector(".filter[open] summary")?.focus();
    closeMenus();
  }
});

function openMenu(menu) {
  menu?.toggleAttribute("open", true);
  menu?.querySelector("summary").focus();
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".filter[open]")) menu.open = menu.contains(except ?? null);
}

for (const type of ["click", "focusin"]) {
  document.addEventListener(type, ({ target }) => closeMenus(target));
}

function nameLanguages() {
  const languages = new Intl.DisplayNames("en", { type: "language" });
  for (const code of document.querySelectorAll("#filter-lang .value")) {
    if (/^[a-z]{2,3}$/.test(code.textContent)) code.textContent = languages.of(code.textContent);
  }
}

nameLanguages();
