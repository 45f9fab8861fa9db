// Ranks the entries of the search index for a query. Nothing here touches the page.
// help/html.py adds WEIGHTS, which are those of runtime/search.py.
"use strict";
const ranking = (() => {
  const FIELDS = ["names", "title", "description"];
  const WEAKEST_PARTIAL_MATCH = 0.2;  // As a share of the best score.
  const STOP_WORDS = new Set("a an and can do does for from how i in is it me my of on the to want what with".split(" "));
  const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
  const SPACED_WORD = new RegExp(`(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, "gu");
  const OTHER_RUN = new RegExp(`(?:(?!\\p{sc=Han})[${UNSPACED}])+`, "gu");

  // Letter case, accents, character width, and katakana against hiragana make no difference.
  const fold = (text) =>
    text.normalize("NFKC").toLowerCase()
      .replace(/[\u00c0-\u024f]/g, (letter) => letter.normalize("NFD")[0])
      .replace(/[\u30a1-\u30f6]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 0x60));

  // English endings, since names are English in every language: "restoring" and "restore" both give "restor".
  const stem = (word) =>
    word.replace(/(?<=..)ie[sd]$/, "y").replace(/(?<=..[^s])s$/, "").replace(/(?<=...)(ing|ed|ion|ment)$/, "")
      .replace(/(?<=...)e$/, "").replace(/(?<=..)([a-z])\1$/, "$1");

  const wordsOf = (text) => text.match(SPACED_WORD) ?? [];
  const phraseOf = (text) => text.replace(/[\s._/-]+/g, " ").trim();

  function field(text) {
    const folded = fold(text), words = wordsOf(folded);
    return { text: folded, phrase: phraseOf(folded), words: ` ${words.join(" ")}`, stems: new Set(words.map(stem)) };
  }

  // A term says how well it matches a field, from 0 to 1.
  function wordTerm(text) {
    const root = stem(text);
    const match = ({ stems, words }) =>
      stems.has(root) ? 1 : words.includes(` ${text}`) ? WEIGHTS.prefix : text.length > 2 && words.includes(text) ? WEIGHTS.prefix / 2 : 0;
    return { text, marks: [text, root], match, isMinor: STOP_WORDS.has(text) };
  }

  function partTerm(text, weight, isMinor = false) {
    return { text, marks: [text], match: (field) => (field.text.includes(text) ? weight : 0), isMinor };
  }

  // Most words in Chinese characters have two of them, so pairs find words without a dictionary.
  function hanTerms(run) {
    const letters = [...run], pairs = letters.slice(1).map((letter, at) => partTerm(letters[at] + letter, 1));
    return [...pairs, ...letters.map((letter) => partTerm(letter, pairs.length ? WEIGHTS.character : 1))];
  }

  // One or two hiragana are a particle or an ending.
  function segmentTerms(run) {
    const words = Intl.Segmenter ? [...new Intl.Segmenter("ja", { granularity: "word" }).segment(run)] : [{ segment: run }];
    return words.map(({ segment }) => partTerm(fold(segment), 1, /^\p{sc=Hiragana}{1,2}$/u.test(segment)));
  }

  function termsOf(query) {
    const text = query.normalize("NFKC");
    const all = [
      ...wordsOf(fold(text)).map(wordTerm),
      ...(text.match(/\p{sc=Han}+/gu) ?? []).flatMap(hanTerms),
      ...(text.match(OTHER_RUN) ?? []).flatMap(segmentTerms),
    ];
    const terms = [all.filter((term) => !term.isMinor), all].find((some) => some.length) ?? [partTerm(fold(text), 1)];
    return [...new Map(terms.map((term) => [term.text, term])).values()];
  }

  // The whole query counts for more than its parts, and an option's exact spelling for most.
  function phraseBonus([name, summary, rest], typed, phrase) {
    if (typed.startsWith("-") && name.text.split(/[, =[]+/).includes(typed)) return 20;
    if (name.phrase === phrase || summary.phrase === phrase) return 8;
    if (/^-|_/.test(typed) && rest.text.split(/[^\w-]+/).includes(typed)) return 8;
    return [name, summary, rest].some((field) => field.phrase.includes(phrase)) ? 1.5 : 1;
  }

  function scored(entries, terms, typed) {
    const rows = entries.map((entry) => ({ entry, score: 0, matched: 0 })), phrase = phraseOf(typed);
    for (const entry of entries) entry.fields ??= [entry.name, entry.summary, entry.texts.join("\n")].map(field);
    for (const term of terms) {
      const worths = entries.map(({ fields }) => fields.reduce((sum, field, at) => sum + WEIGHTS[FIELDS[at]] * term.match(field), 0));
      const rarity = Math.log(1 + entries.length / worths.filter(Boolean).length);
      worths.forEach((worth, at) => {
        if (!worth) return;
        rows[at].score += worth * rarity;
        rows[at].matched++;
      });
    }
    for (const row of rows.filter((row) => row.score)) {
      const [name, summary] = row.entry.fields;
      // Of two equal matches, the one that says less besides is closer.
      row.score *= phraseBonus(row.entry.fields, typed, phrase) / (1 + (name.text.length + summary.text.length) / 500);
    }
    return rows.sort((a, b) => b.score - a.score);
  }

  // The longest label wins, since "non-destructive" contains "destructive".
  function severityIn(entries, typed) {
    const labels = entries.filter((entry) => entry.note).map((entry) => entry.name);
    return labels.sort((a, b) => b.length - a.length).find((label) => phraseOf(typed).includes(phraseOf(fold(label))));
  }

  // The matching entries, best first, and the pieces of text to highlight in them.
  function search(entries, query) {
    const typed = fold(query).trim(), terms = termsOf(query.trim()), severity = severityIn(entries, typed);
    const rows = scored(entries, terms, typed);
    const isClose = (row) => row.matched === terms.length || row.score > rows[0].score * WEAKEST_PARTIAL_MATCH;
    const isFound = (row) => (severity && row.entry.badge ? row.entry.badge[0] === severity : isClose(row));
    const marks = terms.flatMap((term) => term.marks).sort((a, b) => b.length - a.length);
    return { found: rows.filter(isFound).map((row) => row.entry), marks };
  }

  return { fold, search };
})();
