// The search field and its list of results.
const setUpSearch = (() => {
  const MOST_RESULTS = 50, EXCERPT = 110, BEFORE_MATCH = 30, FIRST_RETRY_MS = 1000, LONGEST_RETRY_MS = 30000;
  const { fold, search } = ranking;

  function element(tag, content, properties = {}) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...content);
    return made;
  }

  function marked(text, terms) {
    const folded = fold(text), parts = [];
    let done = 0;
    // Where folding changes the length, its positions are not those of the text.
    for (let at = 0; folded.length === text.length && at < text.length; at++) {
      const isInOption = folded[at] === "-" && /[\w-]/.test(folded[at - 1] ?? "");
      const term = at >= done && !isInOption && terms.find((term) => folded.startsWith(term, at));
      if (term) parts.push(text.slice(done, at), element("mark", [text.slice(at, (done = at + term.length))]));
    }
    return [...parts, text.slice(done)];
  }

  function excerpt(texts, terms) {
    const place = (text) => Math.min(...terms.map((term) => fold(text).indexOf(term)).filter((at) => at >= 0));
    const text = texts.find((text) => place(text) < Infinity) ?? texts[0] ?? "";
    const letters = [...text], at = place(text) < Infinity ? [...text.slice(0, place(text))].length : 0;
    const start = at > EXCERPT - BEFORE_MATCH ? at - BEFORE_MATCH : 0, end = start + EXCERPT;
    return (start ? "…" : "") + letters.slice(start, end).join("") + (end < letters.length ? "…" : "");
  }

  function result({ url, name, summary, badge, texts, details, note }, terms) {
    const parts = [
      ...(badge ? [element("span", [badge[0]], { className: `badge ${badge[1]}` })] : []),
      element("code", marked(name, terms)),
      element("span", marked(summary, terms)),
      element("small", note ? [note] : marked(excerpt([...texts, ...details], terms), terms)),
    ];
    return element("li", [element("a", parts, { href: url })]);
  }

  // Sets up the search in `box`, and gives a function that closes its results.
  return (box) => {
    const [input, panel, status, list] = ["input", ".results", "p", "ul"].map((part) => box.querySelector(part));
    let script, retry, failures = 0, opensWhenLoaded = false;

    // The index is the one file that grows with the project, so only a reader who searches loads it.
    function load() {
      clearTimeout(retry);
      if (window.commandIndex) return;
      script ??= document.head.appendChild(element("script", [], { src: "search-index.js", onload: settle, onerror: settle }));
    }

    // A host may answer with an error page, which loads but defines no index.
    function settle() {
      script.remove();
      script = null;
      if (!window.commandIndex) {
        opensWhenLoaded = false;  // By the time that a retry works, leaving the page would be a surprise.
        retry = setTimeout(() => panel.hidden || load(), Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS));
      }
      if (!panel.hidden) update();
      if (opensWhenLoaded) openBest();
    }

    function update() {
      panel.hidden = !input.value.trim();
      list.replaceChildren();
      if (panel.hidden) return;
      if (!window.commandIndex) {
        status.textContent = failures ? status.dataset.failed : status.dataset.loading;
        return;
      }
      const { found, marks } = search(window.commandIndex, input.value);
      const count = found.length > MOST_RESULTS ? `${MOST_RESULTS} / ${found.length}` : found.length;
      status.textContent = found.length ? status.dataset.found.replace("#", count) : status.dataset.nothing;
      list.append(...found.slice(0, MOST_RESULTS).map((entry) => result(entry, marks)));
    }

    function refresh() {
      opensWhenLoaded = false;
      load();
      update();
    }

    function openBest() {
      load();
      opensWhenLoaded = !window.commandIndex;
      list.querySelector("a")?.click();
    }

    function close() {
      opensWhenLoaded = false;
      panel.hidden = true;
    }

    // The query is kept in the page's entry of the history, for a reader who comes back.
    function remember(wasOpen) {
      try {
        history.replaceState({ query: input.value, wasOpen }, "");
      } catch {}  // A browser may limit how often that is done.
    }

    function restore() {
      const { query, wasOpen } = history.state ?? {};
      if (query !== undefined) input.value = query;
      if (!wasOpen) return;
      remember(false);
      input.focus();
      refresh();
    }

    // A key that edits text goes to the field, even while a result has the focus.
    function edits({ key, ctrlKey, metaKey }) {
      return ["Backspace", "Delete", "Process", "Dead"].includes(key) || (key.length === 1 && (!(ctrlKey || metaKey) || key === "v"));
    }

    function steer(event) {
      if (event.target !== input && edits(event)) return input.focus();
      // While a word is being composed these keys are the input method's. Safari tells that only by the code.
      if (event.isComposing || event.keyCode === 229) return;
      const stops = [input, ...list.querySelectorAll("a")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) {
        panel.hidden &&= stops.length === 1;
        stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
      } else if (event.key === "Enter" && event.target === input) {
        openBest();
      } else if (event.key === "Escape") {
        input.value = "";
        input.focus();
        remember(false);
        refresh();
      } else return;
      event.preventDefault();
    }

    input.addEventListener("input", refresh);
    input.addEventListener("input", () => remember(false));
    input.addEventListener("focus", refresh);
    for (const type of ["pageshow", "popstate"]) addEventListener(type, restore);
    box.addEventListener("keydown", steer);
    list.addEventListener("click", () => remember(true));
    list.addEventListener("click", close);  // A result may lead to a place on this same page.
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || box.contains(document.activeElement) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.focus();
      input.select();
    });
    box.hidden = false;
    return close;
  };
})();
