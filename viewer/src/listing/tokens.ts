// Enough of a lexer to colour one line of C, C++, Rust, Java, Go, JavaScript or Python. It sees
// lines one at a time, since the page holds only those in sight.

export interface Token {
  kind: "plain" | "comment" | "string" | "number" | "keyword";
  text: string;
}

const KEYWORDS = new Set(
  `as async auto await bool break case catch char class const constexpr continue def default defer
  do double elif else enum except export extends extern false False final finally float fn for from
  func function go goto if impl import in inline int interface lambda let long loop match mod move
  mut namespace new None null nullptr package private protected pub public raise range return self
  short signed sizeof static struct switch template this throw trait true True try type typedef
  typename union unsafe unsigned use using var virtual void volatile while with yield`.split(/\s+/),
);

const TOKEN = new RegExp(
  [
    String.raw`(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$)|(?<!\S)#\s.*)`,
    String.raw`("(?:\\.|[^"\\])*"|(?<![\w&<])'(?:\\.|[^'\\])*')`,
    String.raw`(\b\d[\w.]*)`,
    String.raw`(#?[A-Za-z_]\w*)`,
  ].join("|"),
  "g",
);

export function tokensOf(line: string): Token[] {
  const tokens: Token[] = [];
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    const [text, comment, string, number] = match;
    const kind = comment ? "comment" : string ? "string" : number ? "number" : "keyword";
    if (kind === "keyword" && !KEYWORDS.has(text) && !text.startsWith("#")) continue;
    tokens.push({ kind: "plain", text: line.slice(end, match.index) }, { kind, text });
    end = match.index + text.length;
  }
  return [...tokens, { kind: "plain" as const, text: line.slice(end) }].filter(
    ({ text }) => text !== "",
  );
}
