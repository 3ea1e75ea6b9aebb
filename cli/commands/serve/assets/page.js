const element = (id) => document.getElementById(id);

const verdicts = {
  marked: (odds, what) => [
    `This ${what} carries the mark`,
    "At least part of it was marked with this organisation's key, as its models' writing is. " +
      `A ${what} without the mark gets this verdict at most once in ${odds} checks.`,
  ],
  tag: (_, what) => [
    `This ${what} carries a valid tag`,
    "Its last line shows that a holder of this organisation's key tagged exactly this text. No " +
      "mark was found in the words, and the signed result speaks of the words alone.",
  ],
  "no-evidence": () => [
    "No mark was found",
    "This does not mean that a person wrote the text. It may come from another model, or have " +
      "been rewritten. In under about 150 words, a mark is often missed.",
  ],
  "too-short": () => [
    "Too short to tell",
    "The text is too short, or too repetitive, to be tested. Try a longer passage.",
  ],
  incomplete: () => [
    "Part of this file could not be read",
    "No mark was found in the rest. What was not read may hold one.",
  ],
};
// In the order in which a file's parts are listed.
const labels = {
  marked: "Marked",
  tag: "Tagged",
  error: "Not read",
  "no-evidence": "No mark found",
  "too-short": "Too short",
  skipped: "Skipped",
};
const tags = {
  valid: "Its tag is valid.",
  altered: "Its tag does not match: the text or the tag was altered.",
  "unknown-key": "Its tag names a key that this service lacks.",
};

// What the button checks, until something is typed.
let chosenFile = null;
const sentence = (words) => words[0].toUpperCase() + words.slice(1) + ".";
// Counts changes, so that a late answer is never shown beside another text.
let version = 0;
// The service stops work on a request that is given up.
let pending = new AbortController();

function forget() {
  element("result").hidden = true;
  pending.abort();
  pending = new AbortController();
  return ++version;
}

function show(kind, heading, meaning) {
  element("verdict").textContent = heading;
  element("meaning").textContent = meaning;
  element("parts").replaceChildren();
  element("proof").hidden = !(kind in verdicts);
  element("result").className = kind;
  element("result").hidden = false;
}

function showError(cause) {
  show("error", `The ${chosenFile ? "file" : "text"} was not checked`, sentence(cause));
  element("result").focus();
}

function offer(id, content, type) {
  URL.revokeObjectURL(element(id).href);
  element(id).href = URL.createObjectURL(new Blob([content], { type }));
}

function pValue({ log10_p }) {
  return log10_p > -300 ? String(+(10 ** log10_p).toPrecision(2)) : `1e${Math.ceil(log10_p)}`;
}

function make(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function kindOf(result) {
  if (!result.verdict) return result.error ? "error" : "skipped";
  return result.scheme === "tag" ? "tag" : result.verdict;
}

function describeKey(found) {
  const facts = [`${found.scheme} key ${found.key}`, `p = ${pValue(found)}`];
  if (found.payload !== null) facts.push(`payload ${found.payload}`);
  const share = found.share < 0.01 ? "under 1" : Math.round(100 * found.share);
  if (found.spans.length) facts.push(`${share}% of the text`);
  const pages = new Set(found.spans.map((span) => span.page).filter(Boolean));
  if (pages.size) facts.push(`from page ${[...pages].join(" and ")}`);
  return facts.join(", ");
}

function highlight(keys, text) {
  const spans = keys.flatMap((found) => found.spans.map((span) => ({ ...span, key: found.key })));
  if (!spans.length) return [];
  const characters = Array.from(text); // Spans count code points, and strings UTF-16 units.
  const box = make("div", "passages");
  Object.assign(box, { dir: "auto", tabIndex: 0, role: "group" });
  box.ariaLabel = "The text, with its marked passages highlighted";
  let done = 0;
  for (const span of spans.sort((one, other) => one.start - other.start)) {
    const start = Math.max(done, span.start); // Two keys' spans may overlap.
    if (start >= span.end) continue;
    const mark = make("mark", "", characters.slice(start, span.end).join(""));
    mark.title = `key ${span.key}, p = ${pValue(span)}`;
    box.append(characters.slice(done, start).join(""), mark);
    done = span.end;
  }
  box.append(characters.slice(done).join(""));
  return [box];
}

function describe(part, text) {
  const lines = (part.keys ?? []).map(describeKey);
  if (part.keys && !lines.length) lines.push(`p = ${pValue(part)}`);
  if (part.scheme === "signature") lines.push("Only the signed passages are proven. The rest could be anyone's.");
  if (part.tag) lines.push(tags[part.tag]);
  if (!part.verdict) lines.push(sentence(part.error ?? part.skipped));
  const shown = make("div", `part ${kindOf(part)}`);
  if (part.source) {
    shown.append(make("h3", "", make("b", "", labels[kindOf(part)]), " ", make("bdi", "", part.source)));
  }
  shown.append(...lines.map((line) => make("p", "small", line)));
  if (part.keys && text) shown.append(...highlight(part.keys, text));
  return shown;
}

function showResult(result, text) {
  const odds = Math.floor(1 / result.signed.alpha + 1e-6);
  const inWords = odds < 1e15 ? odds.toLocaleString("en") : odds.toExponential(0);
  show(result.verdict, ...verdicts[kindOf(result)](inWords, result.parts ? "file" : "text"));
  const rank = (part) => Object.keys(labels).indexOf(kindOf(part));
  const parts = result.parts?.sort((one, other) => rank(one) - rank(other)) ?? [result];
  element("parts").append(...parts.map((part) => describe(part, part.text ?? text)));
  offer("signed", JSON.stringify(result.signed, null, 2) + "\n", "application/json");
  if (text) offer("checked", text, "text/plain");
  element("checked").hidden = !text;
  element("subject").textContent = text ? "text.txt" : "FILE";
  element("result").focus();
}

async function ask(path, options) {
  const response = await fetch(path, { ...options, signal: pending.signal }).catch(() => {
    throw new Error("the service could not be reached; try again");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Error(answer?.error ?? `the service answered with status ${response.status}; try again`);
}

async function post(path, type, body) {
  const token = element("token").value.trim();
  if (/[^!-~]/.test(token)) throw new Error("the token is wrong; it is one word, in ASCII");
  const headers = { "Content-Type": type };
  if (token) headers.Authorization = `Bearer ${token}`;
  return ask(path, { method: "POST", headers, body });
}

async function detectText(text) {
  if (!text.trim()) throw new Error("there is no text; paste one, or choose a file");
  return post("v1/detect?signed=true", "application/json", JSON.stringify({ text }));
}

async function detectFile(file) {
  const { max_file_bytes: most } = await ask("v1/detector");
  if (file.size > most) throw new Error(`the file is over ${most} bytes; send a part of it`);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error("it could not be opened; choose it again, or put a folder in a zip");
  });
  const query = new URLSearchParams({ name: file.name, signed: true, text: true });
  return post(`v1/detect-file?${query}`, "application/octet-stream", bytes);
}

function choose(file) {
  chosenFile = file;
  if (file) element("text").value = "";
  element("text").placeholder = file?.name ?? "";
  element("check").textContent = file ? "Check the file" : "Check the text";
}

async function check(files) {
  const mine = forget();
  if (files) choose(files[0]);
  element("check").textContent = "Checking…";
  try {
    if (files?.length > 1) throw new Error("drop one file at a time, or put them in a zip");
    const text = chosenFile ? null : element("text").value;
    const result = await (chosenFile ? detectFile(chosenFile) : detectText(text));
    if (mine === version) showResult(result, text);
  } catch (error) {
    if (mine === version) showError(error.message);
  }
  if (mine === version) choose(chosenFile);
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
element("text").addEventListener("input", () => {
  choose(null);
  forget();
});
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) check();
});
element("choose").addEventListener("click", () => element("file").click());
element("file").addEventListener("change", ({ target }) => {
  if (target.files.length) check([...target.files]);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") check([...event.dataTransfer.files]);
  });
}
