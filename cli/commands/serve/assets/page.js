const element = (id) => document.getElementById(id);

const verdicts = {
  marked: (odds) => [
    "This text carries the mark",
    "At least part of it was marked with this organisation's key, as its models' writing is. " +
      `A text without the mark gets this verdict at most once in ${odds} checks.`,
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
};

// A text box changes line ends, and the signature must be over the file's own bytes.
let fileText = null;
// Counts changes, so that a late answer is never shown beside another text.
let version = 0;

function forget() {
  element("result").hidden = true;
  return ++version;
}

function show(kind, heading, meaning) {
  element("verdict").textContent = heading;
  element("meaning").textContent = meaning;
  element("facts").textContent = element("passages").textContent = "";
  element("proof").hidden = !(kind in verdicts);
  element("result").className = kind;
  element("result").hidden = false;
}

function showError(cause) {
  show("error", "The text was not checked", cause[0].toUpperCase() + cause.slice(1) + ".");
  element("result").focus();
}

function offer(id, content, type) {
  URL.revokeObjectURL(element(id).href);
  element(id).href = URL.createObjectURL(new Blob([content], { type }));
}

function pValue({ log10_p }) {
  return log10_p > -300 ? String(+(10 ** log10_p).toPrecision(2)) : `1e${Math.ceil(log10_p)}`;
}

function showEvidence(result, text) {
  const facts = [`p = ${pValue(result)}`, `${result.scored} of ${result.tokens} tokens scored`];
  if (result.verdict === "marked") facts.push(`${result.scheme} key ${result.key}`);
  if (result.payload !== null) facts.push(`payload ${result.payload}`);
  if (result.tag) facts.push(`tag ${result.tag}`);
  element("facts").textContent = facts.join(", ");
  if (!result.spans.length) return;
  const characters = Array.from(text); // Spans count code points, and strings UTF-16 units.
  let done = 0;
  for (const span of result.spans) {
    const mark = document.createElement("mark");
    mark.textContent = characters.slice(span.start, span.end).join("");
    mark.title = `p = ${pValue(span)}`;
    element("passages").append(characters.slice(done, span.start).join(""), mark);
    done = span.end;
  }
  element("passages").append(characters.slice(done).join(""));
}

function showResult(result, text) {
  const odds = Math.floor(1 / result.signed.alpha + 1e-6);
  const inWords = odds < 1e15 ? odds.toLocaleString("en") : odds.toExponential(0);
  show(result.verdict, ...verdicts[result.verdict](inWords));
  if (result.spans) showEvidence(result, text);
  offer("signed", JSON.stringify(result.signed, null, 2) + "\n", "application/json");
  offer("checked", text, "text/plain");
  element("result").focus();
}

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the service could not be reached; try again");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Error(answer?.error ?? `the service answered with status ${response.status}; try again`);
}

async function detect(text) {
  const token = element("token").value.trim();
  if (!text.trim()) throw new Error("there is no text; paste one, or choose a file");
  if (/[^!-~]/.test(token)) throw new Error("the token is wrong; it is one word, in ASCII");
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  return ask("v1/detect?signed=true", { method: "POST", headers, body: JSON.stringify({ text }) });
}

async function read(files) {
  if (files.length > 1) throw new Error("drop one file at a time");
  const [file] = files;
  const { max_bytes } = await ask("v1/detector");
  if (file.size > max_bytes) throw new Error(`the file is over ${max_bytes} bytes; send a part of it`);
  const notText = `${file.name} is not plain text in UTF-8; open it, and paste its text here`;
  const bytes = await file.arrayBuffer();
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(notText);
  }
  if (/^%PDF-|^\{\\rtf|\0/.test(text)) throw new Error(notText);
  return text;
}

async function check(files) {
  const mine = forget();
  element("check").textContent = "Checking…";
  try {
    const text = files ? await read(files) : (fileText ?? element("text").value);
    if (files && mine === version) element("text").value = fileText = text;
    const result = await detect(text);
    if (mine === version) showResult(result, text);
  } catch (error) {
    if (mine === version) showError(error.message);
  }
  element("check").textContent = "Check the text";
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
element("text").addEventListener("input", () => {
  fileText = null;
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
