// The completions of a search box's last word, as an ARIA combobox.

// `url` gives the address of the completions. Down calls `otherwise` when there are none.
function offerCompletions(input, { url, otherwise }) {
  const list = document.querySelector("#completions");
  let typed = input.value;
  let offered; // the completions of what is typed; undefined while they are not known
  let chosen = -1;
  let pending;

  function close() {
    pending?.abort();
    offer(undefined);
  }

  function offer(completions) {
    offered = completions;
    list.replaceChildren(...(completions ?? []).map(option));
    list.hidden = !completions?.length;
    input.ariaExpanded = String(!list.hidden);
    choose(-1);
  }

  function option(text, place) {
    const item = document.createElement("li");
    const [earlier, added] = ["span", "b"].map((tag) => document.createElement(tag));
    const start = typed.search(/\S*$/);
    earlier.className = "unseen";
    earlier.textContent = text.slice(0, start);
    added.textContent = text.slice(typed.length);
    item.append(earlier, text.slice(start, typed.length), added);
    return Object.assign(item, { id: `completion-${place}`, role: "option" });
  }

  function choose(place) {
    chosen = place;
    [...list.children].forEach((item, at) => (item.ariaSelected = String(at === place)));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
    list.children[place]?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  // The old ones stay in view meanwhile, against flicker, but no key can choose them.
  async function refresh() {
    typed = input.value;
    offered = undefined;
    choose(-1);
    pending?.abort();
    const { signal } = (pending = new AbortController());
    try {
      offer((await (await fetch(url(), { signal })).json()).suggestions ?? []);
    } catch {
      if (!signal.aborted) offer([]);
    }
  }

  function step(by) {
    if (offered?.length) {
      const places = offered.length + 1; // what was typed is one of them
      choose(((chosen + 1 + by + places) % places) - 1);
      input.value = offered[chosen] ?? typed;
    } else if (by > 0 && offered) {
      otherwise();
    } else if (by > 0) {
      refresh();
    }
  }

  input.addEventListener("keydown", (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(by || event.key === "Escape")) return;
    event.preventDefault();
    if (by) return step(by);
    if (list.hidden) return input.blur();
    input.value = typed;
    close();
  });
  input.addEventListener("input", refresh);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the blur comes first
  list.addEventListener("click", ({ target }) => {
    if (target === list) return;
    input.value = target.closest("li").textContent;
    input.form.requestSubmit();
  });

  input.role = "combobox";
  input.ariaAutoComplete = "list";
  input.setAttribute("aria-controls", list.id);
  close();
  return { close };
}
