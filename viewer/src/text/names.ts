// Names from a profile, made fit to show.

const LONGEST = 1000;
const CONTROL_PICTURES = 0x2400;

/** One line of a bounded length, with a visible sign for each character that would act or hide. */
export function printable(text: string): string {
  const short = text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text;
  return short.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : "\ufffd";
  });
}

export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

const WORD = String.raw`[A-Za-z_][\w$]*`;
const SCOPE = String.raw`${WORD}(?:\.|::)`;
const OUTER_SCOPES = new RegExp(`^(?:${SCOPE})+?(?=${SCOPE}[<~]?${WORD}>?(?:$|[(<]))`);

/** For a narrow box, where the package alone would fit: "java.util.List.add" as "List.add". */
export function withoutPackage(name: string): string {
  return name.length > LONGEST ? name : name.replace(OUTER_SCOPES, "");
}

/** The parts of a search, in lower case. */
export function searchTerms(search: string): string[] {
  return search
    .split(",")
    .map((term) => term.trim().toLowerCase())
    .filter((term) => term !== "");
}

export function matchesAny(terms: readonly string[], ...texts: string[]): boolean {
  return terms.some((term) => texts.some((text) => text.toLowerCase().includes(term)));
}

/** `text`, or as much of its start as fits before an ellipsis; "" if that would say nothing. */
export function fitText(text: string, room: number, widthOf: (character: string) => number) {
  const ellipsis = widthOf("…");
  let used = 0;
  let kept = 0;
  for (const character of text) {
    used += widthOf(character);
    if (used > room) return kept > 1 ? `${text.slice(0, kept)}…` : "";
    if (used + ellipsis <= room) kept += character.length;
  }
  return text;
}
