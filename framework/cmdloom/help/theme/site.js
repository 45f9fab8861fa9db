// The theme switch and the search. The pages can be read without this script.
"use strict";
(() => {
  const MOST_RESULTS = 50, EXCERPT = 110, BEFORE_MATCH = 30;
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const find = (selector) => document.querySelector(selector);

  // A browser may refuse storage to a file; the choice then lasts for one page.
  function stored(theme) {
    try {
      if (theme) localStorage.setItem("cmdloom-theme", theme);
      return localStorage.getItem("cmdloom-theme");
    } catch {
      return null;
    }
  }

  function setUpTheme(button) {
    const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches);
    const show = () => button.setAttribute("aria-pressed", isDark());
    button.addEventListener("click", () => {
      stored((root.dataset.theme = isDark() ? "light" : "dark"));
      show();
    });
    systemIsDark.addEventListener("change", show);
    show();
    button.hidden = false;
  }

  // Letter case, character width, and katakana against hiragana make no difference.
  const fold = (text) =>
    text.normalize("NFKC").toLowerCase().replace(/[\u30a1-\u30f6]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 0x60));

  // Terms match anywhere in a text, which is what finds words in languages that have no spaces.
  function matches(entries, terms) {
    const whole = terms.join(" ");
    const worth = ([name, summary, rest], term) =>
      name.includes(term) ? 8 : summary.includes(term) ? 4 : rest.includes(term) ? 1 : -Infinity;
    const scored = entries.map((entry) => {
      entry.folded ??= [entry.name, entry.summary, entry.texts.join("\n")].map(fold);
      const exact = entry.folded.slice(0, 2).includes(whole) ? 100 : 0;
      return [terms.reduce((sum, term) => sum + worth(entry.folded, term), exact), entry];
    });
    return scored.filter(([score]) => score > 0).sort((a, b) => b[0] - a[0]).map(([, entry]) => entry);
  }

  // For a query that is found nowhere as typed: `book.title`, or several Chinese words run together.
  function wordsOf(query) {
    const text = query.normalize("NFKC").replace(/[./]/g, " ");
    const segments = Intl.Segmenter ? [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)] : [];
    const words = segments.filter((part) => part.isWordLike).map((part) => part.segment);
    return words.filter((word) => !/^[\u3041-\u3096]$/.test(word)).map(fold);  // A lone kana is a particle.
  }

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
      const term = at >= done && terms.find((term) => folded.startsWith(term, at));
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

  function result({ url, name, summary, badge: [label, severity], texts }, terms) {
    const parts = [
      element("span", [label], { className: `badge ${severity}` }),
      element("code", marked(name, terms)),
      element("span", marked(summary, terms)),
      element("small", marked(excerpt(texts, terms), terms)),
    ];
    return element("li", [element("a", parts, { href: url })]);
  }

  function setUpSearch(box) {
    const [input, panel, status, list] = ["input", ".results", "p", "ul"].map((part) => box.querySelector(part));
    let script;

    function update() {
      // The index is the one file that grows with the project, so only a reader who searches loads it.
      script ??= document.head.appendChild(element("script", [], { src: "search-index.js", onload: update }));
      let terms = fold(input.value).split(/\s+/).filter(Boolean);
      panel.hidden = !terms.length || !window.commandIndex;
      if (panel.hidden) return list.replaceChildren();
      let found = matches(window.commandIndex, terms);
      if (!found.length) found = matches(window.commandIndex, (terms = wordsOf(input.value)));
      const count = found.length > MOST_RESULTS ? `${MOST_RESULTS} / ${found.length}` : found.length;
      status.textContent = found.length ? status.dataset.found.replace("#", count) : status.dataset.nothing;
      list.replaceChildren(...found.slice(0, MOST_RESULTS).map((entry) => result(entry, terms)));
    }

    function steer(event) {
      // While a word is being composed these keys are the input method's. Safari tells that only by the code.
      if (event.isComposing || event.keyCode === 229) return;
      const stops = [input, ...list.querySelectorAll("a")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) {
        panel.hidden &&= stops.length === 1;
        stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
      } else if (event.key === "Enter" && event.target === input) {
        stops[1]?.click();
      } else if (event.key === "Escape") {
        input.value = "";
        input.focus();
        update();
      } else return;
      event.preventDefault();
    }

    input.addEventListener("input", update);
    input.addEventListener("focus", update);
    box.addEventListener("keydown", steer);
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.focus();
    });
    whenLeft(box, () => (panel.hidden = true));
    box.hidden = false;
  }

  function whenLeft(part, close) {
    for (const type of ["click", "focusin"]) {
      document.addEventListener(type, (event) => part.contains(event.target) || close());
    }
  }

  function setUpLanguages(menu) {
    whenLeft(menu, () => (menu.open = false));
    menu.addEventListener("keydown", (event) => event.key === "Escape" && (menu.open = false));
    menu.addEventListener("click", (event) => event.target.href && (event.target.hash = location.hash));
  }

  // Before the first paint, so that a dark page does not flash white.
  if (stored()) root.dataset.theme = stored();
  document.addEventListener("DOMContentLoaded", () => {
    setUpTheme(find(".theme"));
    setUpSearch(find(".search"));
    if (find(".languages")) setUpLanguages(find(".languages"));
  });
})();
