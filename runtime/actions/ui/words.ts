/** On one line. */
export function tidy(text = ""): string {
  return text && text.replace(/[\p{Cs}\p{Cc}\s]+/gu, " ").trim();
}

/** For comparing what an app shows with what someone typed. Glyphs of icon fonts are left out. */
export function fold(text: string): string {
  return tidy(text.normalize("NFKC").replace(/[\p{Cf}\p{Co}]/gu, ""))
    .toLowerCase()
    .replace(/\p{Pd}/gu, "-")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"');
}

/** Scripts that put spaces between words. */
const WORD_CHARACTER = /[\p{N}\p{sc=Latn}\p{sc=Cyrl}\p{sc=Grek}]/u;

function joinsWord(text: string, index: number): boolean {
  return WORD_CHARACTER.test(text.charAt(index - 1)) && WORD_CHARACTER.test(text.charAt(index));
}

/** "Item 4" is in "Item 4, sold", but not in "Item 42". */
export function containsWords(text: string, part: string): boolean {
  if (!part) return false;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1))
    if (!joinsWord(text, at) && !joinsWord(text, at + part.length)) return true;
  return false;
}

/** Leaves out each text that another one already says. */
export function withoutRepeats(texts: string[]): string[] {
  const distinct = [...new Set(texts)].filter(Boolean);
  return distinct.filter(
    (text) => !distinct.some((other) => other !== text && containsWords(other, text)),
  );
}
