// Hits as you type, for the search page and the widget alike.

class Typing {
  static PAUSE = 60; // milliseconds without a key, before a search is sent
  static GLANCE = 1500; // hits that were up for so long have been looked at

  #api;
  #headers;
  #pending;
  #shown;

  constructor(api, headers = {}) {
    this.#api = api;
    this.#headers = headers;
    addEventListener("pagehide", () => this.finish());
  }

  // The response's text, or undefined if a later call has taken this one's place.
  async fetch(url) {
    this.cancel();
    const { signal } = (this.#pending = new AbortController());
    await new Promise((resolve) => setTimeout(resolve, Typing.PAUSE));
    try {
      return await (await fetch(url, { signal, headers: this.#headers })).text();
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  cancel() {
    this.#pending?.abort();
  }

  // The server logs no partial search. So that it still learns what people look for, a query is
  // sent again for the log once the visitor has done with it: they leave, or look and then take it back.
  showed(parameters) {
    const before = this.#shown;
    const goesOn = parameters?.get("q").startsWith(before?.parameters.get("q"));
    if (before && !goesOn && performance.now() - before.at > Typing.GLANCE) this.finish();
    this.#shown = parameters && { parameters, at: performance.now() };
  }

  finish() {
    if (!this.#shown) return;
    const url = `${this.#api}search?${this.#shown.parameters}&k=1&partial=true&log=true`;
    fetch(url, { headers: this.#headers, keepalive: true }).catch(() => {});
    this.forget();
  }

  forget() {
    this.#shown = undefined;
  }
}
