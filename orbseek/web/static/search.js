// Completion, keys and the names of languages. The pages work without any of it.

const input = document.querySelector(".box input");
const list = document.querySelector("#suggestions");
const filters = document.querySelectorAll(".filter");
let typed = input.value;
let chosen = -1;
let pending;

// A cookie stands for the token from here on, so a copied address need not give it away.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

input.role = "combobox";
input.ariaAutoComplete = "list";
input.setAttribute("aria-controls", list.id);
offer([]);

function offer(suggestions) {
  pending?.abort();
  list.replaceChildren(...suggestions.map(option));
  list.hidden = !suggestions.length;
  input.ariaExpanded = String(!list.hidden);
  choose(-1);
}

function option(text, place) {
  const item = document.createElement("li");
  const added = document.createElement("b");
  added.textContent = text.slice(typed.length);
  item.append(text.slice(0, typed.length), added);
  return Object.assign(item, { id: `suggestion-${place}`, role: "option" });
}

function choose(place) {
  chosen = place;
  [...list.children].forEach((item, at) => (item.ariaSelected = String(at === place)));
  input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
}

input.addEventListener("input", async () => {
  typed = input.value;
  pending?.abort();
  pending = new AbortController();
  const { signal } = pending;
  try {
    const url = new URL(`/api/suggest?${new URLSearchParams({ q: typed })}`, location.origin);
    offer((await (await fetch(url, { signal })).json()).suggestions);
  } catch {
    if (!signal.aborted) offer([]);
  }
});

input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Escape")) return;
  event.preventDefault();
  if (list.hidden) {
    if (!step) input.blur();
    if (step === 1) moveAmongHits(1);
    return;
  }
  const places = list.children.length + 1; // what was typed is one of them
  if (step) choose(((chosen + 1 + step + places) % places) - 1);
  else offer([]);
  input.value = list.children[chosen]?.textContent ?? typed;
});

input.addEventListener("blur", () => offer([]));
list.addEventListener("mousedown", (event) => event.preventDefault()); // or the blur comes first
list.addEventListener("click", ({ target }) => {
  input.value = target.closest("li")?.textContent ?? typed;
  input.form.requestSubmit();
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
    const open = document.querySelector(".filter[open]");
    open?.removeAttribute("open");
    open?.querySelector("summary").focus();
  }
});

document.addEventListener("click", ({ target }) => {
  for (const filter of filters) filter.open &&= filter.contains(target);
});

const languages = new Intl.DisplayNames("en", { type: "language" });
for (const code of document.querySelectorAll("#lang button span, #lang.set summary span")) {
  if (/^[a-z]{2,3}$/.test(code.textContent)) code.textContent = languages.of(code.textContent);
}
