// Ranks the entries of the search index for a query. Nothing here touches the page.
// help/html.py adds WEIGHTS, which are those of runtime/search.py.
"use strict";
const ranking = (() => {
  const FIELDS = ["names", "title", "description", "parameters"];
  const WEAKEST_PARTIAL_MATCH = 0.2;  // As a share of the best score.
  const STOP_WORDS = new Set("a an and can do does for from how i in is it me my of on the to want what with".split(" "));
  const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
  const SPACED_WORD = new RegExp(`(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, "gu");
  const OPTION = /(?<![\w-])--?[a-z][\w-]*/gi;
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
    const options = text.match(OPTION) ?? [], stems = new Set(words.map(stem));
    return { text: folded, phrase: phraseOf(folded), words: ` ${words.join(" ")}`, stems, options };
  }

  // A term says how well it matches a field, from 0 to 1.
  function wordTerm(text) {
    const root = stem(text);
    const match = ({ stems, words }) =>
      stems.has(root) ? 1 : words.includes(` ${text}`) ? WEIGHTS.prefix : text.length > 2 && words.includes(text) ? WEIGHTS.prefix / 2 : 0;
    return { text, marks: [text, root], match, isMinor: STOP_WORDS.has(text) };
  }

  // Letter case counts here: -v is not -V.
  function optionTerm(text) {
    const isStart = (option) => text.length > 2 && option.startsWith(text);
    const match = ({ options }) => (options.includes(text) ? 1 : options.some(isStart) ? WEIGHTS.prefix : 0);
    return { text, marks: [fold(text)], match, isRequired: true };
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

  // A long option that nothing has is taken for words.
  function termsOf(query, entries) {
    const isOption = (term) => term.text.length === 2 || entries.some(({ fields }) => fields.some(term.match));
    const options = (query.match(OPTION) ?? []).map(optionTerm).filter(isOption);
    const text = query.replace(OPTION, (word) => (options.some((term) => term.text === word) ? "" : word));
    const all = [
      ...options,
      ...wordsOf(fold(text)).map(wordTerm),
      ...(text.match(/\p{sc=Han}+/gu) ?? []).flatMap(hanTerms),
      ...(text.match(OTHER_RUN) ?? []).flatMap(segmentTerms),
    ];
    const terms = [all.filter((term) => !term.isMinor), all].find((some) => some.length) ?? [partTerm(fold(text), 1)];
    return [...new Map(terms.map((term) => [term.text, term])).values()];
  }

  // The whole query counts for more than its parts, and a name's exact spelling for most.
  function phraseBonus([name, summary, description, details], typed, phrase) {
    if (name.phrase === phrase || summary.phrase === phrase) return 8;
    if (typed.includes("_") && `${description.text} ${details.text}`.split(/[^\w-]+/).includes(typed)) return 8;
    return [name, summary, description].some((field) => field.phrase.includes(phrase)) ? 1.5 : 1;
  }

  function scored(entries, terms, typed) {
    const rows = entries.map((entry) => ({ entry, score: 0, matched: 0 })), phrase = phraseOf(typed);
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

  // A synonym, such as "safe", counts unless a command is called so. The longest word wins, since
  // "non-destructive" contains "destructive".
  function severityIn(entries, typed) {
    const padded = (text) => text.replace(SPACED_WORD, " $& ").replace(/[\s._/-]+/g, " ");
    const has = (text, word) => padded(text).includes(padded(fold(word)));
    const isTaken = (word) => entries.some(({ note, fields }) => !note && has(`${fields[0].text} ${fields[1].text}`, word));
    const named = entries.filter((entry) => entry.note).flatMap(({ name, texts }) =>
      [name, ...texts].filter((word) => has(typed, word) && (word === name || !isTaken(word))).map((word) => ({ word, name })));
    return named.sort((a, b) => b.word.length - a.word.length)[0]?.name;
  }

  // The matching entries, best first, and the pieces of text to highlight in them.
  function search(entries, query) {
    for (const entry of entries) entry.fields ??= [entry.name, entry.summary, entry.texts.join("\n"), entry.details.join("\n")].map(field);
    const typed = fold(query).trim(), terms = termsOf(query.normalize("NFKC").trim(), entries), severity = severityIn(entries, typed);
    const hasOptions = ({ entry }) => terms.every((term) => !term.isRequired || entry.fields.some(term.match));
    const rows = scored(entries, terms, typed).filter(hasOptions);
    const isClose = (row) => row.matched === terms.length || (!severity && row.score > rows[0].score * WEAKEST_PARTIAL_MATCH);
    const isFound = (row) => (severity && row.entry.badge ? row.entry.badge[0] === severity : isClose(row));
    const marks = terms.flatMap((term) => term.marks).sort((a, b) => b.length - a.length);
    return { found: rows.filter(isFound).map((row) => row.entry), marks };
  }

  return { fold, search };
})();
