// An mdBook preprocessor that typesets $...$ and $$...$$ with KaTeX while the book is built, so that reading the book
// needs no network. An equation that KaTeX cannot typeset, or a $ with no partner, fails the build.
"use strict";

const fs = require("fs");
const path = require("path");

// Where Debian's package `katex` puts it. For another copy, set NODE_PATH.
module.paths.push("/usr/share/nodejs");
const katex = require("katex");

// book.toml names this file.
const STYLE_SHEET = "target/equations.css";
// Code comes first, so that a $ within it is left alone.
const PIECES = /(^```[^]*?^```|`[^`]*`)|^\$\$\n([^$]+)\n\$\$$|\$([^$\n]+)\$|\$/gm;

/** KaTeX's style sheet with its fonts inside it, since mdBook copies only the sheet. */
function styleSheet() {
  const sheet = require.resolve("katex/dist/katex.min.css");
  const font = (file) => fs.readFileSync(path.join(path.dirname(sheet), file), "base64");
  const embedded = (_, file) => `src:url(data:font/woff2;base64,${font(file)})`;
  const rules = fs.readFileSync(sheet, "utf8").replace(/src:url\((fonts\/[\w-]+\.woff2)\)[^;}]*/g, embedded);
  return `${rules}\n.katex{font-size:1.1em}.katex-display{overflow:auto hidden;padding:0.2em 0}\n`;
}

/** The page goes on to Markdown's parser, which must find no markup and no line break in an equation. */
function protect(html) {
  const escape = (text) => text.replace(/[\\*_`[\]|~]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return html.replace(/\n/g, " ").replace(/>[^<]+</g, escape);
}

function typeset(chapter) {
  chapter.content = chapter.content.replace(PIECES, (piece, code, display, inline) => {
    if (code) return piece;
    try {
      if (!display && !inline) throw new Error("this $ has no partner on its line");
      return protect(katex.renderToString(display ?? inline, { displayMode: Boolean(display), strict: "error" }));
    } catch (error) {
      console.error(`${chapter.path}: ${piece}: ${error.message}`);
      process.exit(1);
    }
  });
}

function visit(items) {
  for (const chapter of items.map((item) => item.Chapter).filter(Boolean)) {
    typeset(chapter);
    visit(chapter.sub_items);
  }
}

// mdBook first asks whether its renderer is supported, to which exiting with 0 says yes.
if (process.argv[2] !== "supports") {
  const [context, book] = JSON.parse(fs.readFileSync(0, "utf8"));
  const [file, rules] = [path.join(context.root, STYLE_SHEET), styleSheet()];
  // `mdbook serve` would build again whenever the file was touched.
  if (!fs.existsSync(file) || fs.readFileSync(file, "utf8") !== rules) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, rules);
  }
  visit(book.items);
  process.stdout.write(JSON.stringify(book));
}
