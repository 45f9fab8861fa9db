// The theme, the languages and the copy buttons. The pages can be read without any script.
(() => {
  const COPIED_MS = 2000;
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const find = (selector) => document.querySelector(selector);

  // A browser may refuse storage to a file; a choice then lasts for one page.
  function stored(name, value) {
    try {
      if (value) localStorage.setItem(`cmdloom-${name}`, value);
      return localStorage.getItem(`cmdloom-${name}`);
    } catch {
      return null;
    }
  }

  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches);

  function showTheme(theme) {
    if (theme) root.dataset.theme = theme;
    find(".theme")?.setAttribute("aria-pressed", isDark());
  }

  function setUpTheme(button) {
    button.addEventListener("click", () => {
      showTheme(isDark() ? "light" : "dark");
      stored("theme", root.dataset.theme);
    });
    // The choice may be made in another tab, or while this page is in the back/forward cache.
    for (const type of ["storage", "pageshow"]) addEventListener(type, () => showTheme(stored("theme")));
    systemIsDark.addEventListener("change", () => showTheme());
    showTheme();
    button.hidden = false;
  }

  function whenLeft(part, close) {
    for (const type of ["click", "focusin"]) {
      document.addEventListener(type, (event) => event.composedPath().includes(part) || close());
    }
    addEventListener("pagehide", close);
  }

  function rememberLanguage({ target }) {
    if (!target.href) return;
    target.hash = location.hash;
    stored("language", target.lang);
  }

  function setUpLanguages(menu) {
    whenLeft(menu, () => (menu.open = false));
    menu.addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      menu.open = false;
      menu.querySelector("summary").focus();
    });
    menu.addEventListener("click", rememberLanguage);
  }

  // With the script that a tag implies, so that zh-CN finds zh-Hans.
  function writtenLanguage(tag) {
    try {
      const { language, script } = new Intl.Locale(tag).maximize();
      return `${language}-${script}`;
    } catch {
      return tag;
    }
  }

  // Whether another script of their language will do is the reader's choice, so the list of languages stays.
  function openReadersLanguage(links) {
    const linkFor = (tag) =>
      links.find((link) => link.lang.toLowerCase() === tag.toLowerCase()) ??
      links.find((link) => writtenLanguage(link.lang) === writtenLanguage(tag));
    const spoken = (tag) => writtenLanguage(tag).split("-")[0];
    const isOffered = (tag) => tag && links.some((link) => spoken(link.lang) === spoken(tag));
    const wanted = [stored("language"), ...navigator.languages].find(isOffered);
    const link = wanted && links.length > 1 ? linkFor(wanted) : links[0];
    if (link) location.replace(link.href + location.hash);
    else find(".top nav").addEventListener("click", rememberLanguage);
  }

  // A page that is served without HTTPS has no clipboard object, but may copy a selection.
  async function copy(command) {
    try {
      await navigator.clipboard.writeText(command.textContent);
      return true;
    } catch {
      getSelection().selectAllChildren(command);
      return document.execCommand("copy");
    }
  }

  function setUpCopy(button) {
    const label = button.textContent;
    button.addEventListener("click", async () => {
      if (!(await copy(button.parentNode.querySelector("kbd")))) return;
      button.textContent = button.dataset.copied;
      setTimeout(() => (button.textContent = label), COPIED_MS);
    });
    button.hidden = false;
  }

  function showCurrentCommand(side) {
    const below = side.querySelector("[aria-current]")?.getBoundingClientRect().bottom - side.getBoundingClientRect().bottom;
    if (below > 0) side.scrollTop += below + side.clientHeight / 2;
  }

  // Firefox does not scroll to what is partly in view. A return from another window is no move of the focus.
  function keepFocusInView() {
    let last;
    document.addEventListener("focusin", ({ target }) => {
      if (target !== last && target.matches?.(":focus-visible")) target.scrollIntoView({ block: "nearest" });
      last = target;
    });
  }

  // Before the first paint, so that a dark page does not flash white.
  showTheme(stored("theme"));
  document.addEventListener("DOMContentLoaded", () => {
    if (find(".top")) return openReadersLanguage([...document.querySelectorAll(".top a")]);
    setUpTheme(find(".theme"));
    whenLeft(find(".search"), setUpSearch(find(".search")));
    if (find(".languages")) setUpLanguages(find(".languages"));
    document.querySelectorAll(".sample button").forEach(setUpCopy);
    showCurrentCommand(find(".side"));
    keepFocusInView();
  });
})();
