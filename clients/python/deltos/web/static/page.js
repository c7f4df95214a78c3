// The server renders every result. This script sends requests, and displays or downloads responses.

const getElement = (id) => document.getElementById(id);
const fields = getElement("request").elements;
const INITIAL_SENTENCE_COUNT = 50; // A whole book's trees would freeze the browser.

// A download's label, its format, and its file's extension.
const COMMON_DOWNLOADS = [["JSON", "json", "json"], ["HTML", "html", "html"]];
const TREEBANK_DOWNLOADS = [["CoNLL-U", "conllu", "conllu"], ["AGDT XML", "agdt", "xml"], ["Universal Dependencies", "ud", "ud.conllu"]];

const readEditionFields = () => ({
  text: fields.text.value,
  kind: fields.kind.value || null,
  notation: fields.notation.value,
  saliency: fields.saliency.checked,
});
const readPassageFields = () => ({ text: fields.text.value, format: fields.format.value || null });

const TASKS = {
  annotate: {
    label: "Annotate",
    filename: "annotation",
    downloads: [...TREEBANK_DOWNLOADS, ...COMMON_DOWNLOADS],
    example: { text: "μῆνιν ἄειδε θεὰ Πηληϊάδεω Ἀχιλῆος οὐλομένην, ἣ μυρί’ Ἀχαιοῖς ἄλγε’ ἔθηκε.", format: "" },
    buildRequest: () => ({ path: "v1/annotate", body: { ...readPassageFields(), probabilities: fields.probabilities.checked } }),
  },
  restore: {
    label: "Restore",
    filename: "restoration",
    downloads: COMMON_DOWNLOADS,
    example: { text: "ἔδοξεν τῇ βο[...] καὶ τῷ δή[..]", kind: "inscription", notation: "leiden" },
    buildRequest: () => ({ path: "v1/restore", body: readEditionFields() }),
  },
  attribute: {
    label: "Attribute",
    filename: "attribution",
    downloads: COMMON_DOWNLOADS,
    example: {
      text: "ἔτους ἐνάτου Αὐτοκράτορος Καίσαρος Τραιανοῦ Ἁδριανοῦ Σεβαστοῦ Παῦνι ιβ διέγραψεν Πετεσοῦχος Ὥρου ὑπὲρ λαογραφίας κώμης Καρανίδος ἀργυρίου δραχμὰς εἴκοσι",
      kind: "papyrus",
      notation: "leiden",
    },
    buildRequest: () => ({ path: "v1/attribute", body: readEditionFields() }),
  },
  senses: {
    label: "Look up",
    filename: "senses",
    downloads: COMMON_DOWNLOADS,
    example: { text: "ὁ κόσμος ἐστὶ σύστημα ἐξ οὐρανοῦ καὶ γῆς", lemma: "κόσμος", format: "" },
    buildRequest: () =>
      fields.text.value.trim()
        ? { path: "v1/disambiguate", body: { ...readPassageFields(), lemma: fields.lemma.value } }
        : { path: `v1/senses/${encodeURIComponent(fields.lemma.value.trim())}` },
  },
};

// The key lasts as long as this tab. A browser may forbid its storage, and then a reload forgets it.
let key = "";
let retryAfterLogin = null; // Repeats the request that got a 401.
let abortController = new AbortController();

function storeKey(newKey) {
  key = newKey;
  try {
    sessionStorage.setItem("key", newKey);
  } catch {}
  getElement("login").hidden = true;
}

function loadKey() {
  const linkKey = new URLSearchParams(location.hash.slice(1)).get("key");
  if (linkKey) {
    storeKey(linkKey);
    history.replaceState(null, "", location.pathname);
  }
  try {
    key ||= sessionStorage.getItem("key") ?? "";
  } catch {}
  getElement("login").hidden = Boolean(key);
}

class HttpError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function sendRequest({ path, body }, parameters = {}, signal = undefined) {
  if (!/^[ -~]+$/.test(key)) throw new HttpError("", 401);
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  const response = await (body
    ? fetch(path, { method: "POST", headers, signal, body: JSON.stringify({ ...body, ...parameters }) })
    : fetch(`${path}?${new URLSearchParams(parameters)}`, { headers, signal }));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new HttpError(error ?? `the server returned status ${response.status}: try again`, response.status);
}

function showError(message) {
  // Only English is capitalised, since a message may begin with the user's own word.
  const sentence = message.replace(/^(the|there|this|a|no|other)\b/, (word) => word[0].toUpperCase() + word.slice(1));
  getElement("error").textContent = sentence && `${sentence}.`;
  if (sentence) getElement("error").scrollIntoView({ block: "nearest" });
}

// Runs `action`, cancelling the previous one. `action` resolves to the final status text.
async function runAction(action) {
  abortController.abort();
  const { signal } = (abortController = new AbortController());
  showError("");
  getElement("status").textContent = "Working…";
  getElement("result").ariaBusy = "true";
  let status = "";
  try {
    status = await action(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) {
      retryAfterLogin = () => runAction(action);
      showError(key ? "the server rejected the token, or has restarted since it printed the link" : "the server needs its token");
      getElement("login").hidden = false;
      getElement("login").elements.token.focus();
    } else {
      showError(error instanceof HttpError ? error.message : "the server cannot be reached: check that it still runs");
    }
  }
  getElement("status").textContent = status;
  getElement("result").ariaBusy = "false";
}

function submitTask() {
  const task = TASKS[fields.task.value];
  const requiredField = task === TASKS.senses ? fields.lemma : fields.text;
  clearResult();
  if (!requiredField.value.trim()) {
    showError(requiredField === fields.lemma ? "there is no word: type one, such as κόσμος" : "there is no text: paste one, or try the example");
    requiredField.focus();
    return;
  }
  const request = task.buildRequest();
  runAction((signal) => renderResult(task, request, task === TASKS.annotate ? INITIAL_SENTENCE_COUNT : undefined, signal));
}

async function renderResult(task, request, sentences, signal) {
  const response = await sendRequest(request, { to: "html", ...(sentences && { sentences }) }, signal);
  const page = document.createElement("template");
  page.innerHTML = await response.text();
  const content = page.content.querySelector(".deltos");
  content.querySelector("style").remove(); // This page has the same styles already.
  for (const link of content.querySelectorAll("a")) link.target = "_blank"; // Or the result would be lost.
  const mayHaveMore = content.querySelectorAll(".tree").length === sentences;
  const previousTreeCount = getElement("output").querySelectorAll(".tree").length;
  getElement("output").replaceChildren(...content.childNodes);
  if (previousTreeCount) getElement("output").querySelectorAll(".wide")[previousTreeCount]?.focus();
  getElement("more").hidden = !mayHaveMore;
  getElement("more").firstChild.textContent = `These are the first ${sentences} sentences. A download has them all.`;
  getElement("more").lastChild.onclick = () => runAction((nextSignal) => renderResult(task, request, 2 * sentences, nextSignal));
  getElement("downloads").replaceChildren(
    ...task.downloads.map(([label, to, extension]) => {
      const button = Object.assign(document.createElement("button"), { textContent: label });
      button.onclick = () => runAction((nextSignal) => downloadResult(request, to, `${task.filename}.${extension}`, nextSignal));
      return button;
    }),
  );
  getElement("result").hidden = false;
  // On a phone the result begins below the screen.
  if (getElement("output").getBoundingClientRect().top > innerHeight * 0.8) getElement("run").scrollIntoView();
  return "Done.";
}

async function downloadResult(request, to, name, signal) {
  const href = URL.createObjectURL(await (await sendRequest(request, { to }, signal)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Saved as ${name}.`;
}

function clearResult() {
  abortController.abort();
  showError("");
  retryAfterLogin = null;
  getElement("status").textContent = "";
  getElement("result").hidden = true;
  getElement("output").replaceChildren();
}

function showTask() {
  const name = fields.task.value;
  for (const element of document.querySelectorAll("[data-for]")) {
    element.hidden = !element.dataset.for.split(" ").includes(name);
  }
  getElement("run").textContent = TASKS[name].label;
  if (name === "senses" && !getElement("lemmas").firstChild) {
    // These are only suggestions. If they fail, the look-up will say why.
    sendRequest({ path: "v1/senses" })
      .then((response) => response.json())
      .then(({ lemmas }) => getElement("lemmas").replaceChildren(...lemmas.map((lemma) => new Option(lemma))))
      .catch(() => {});
  }
}

getElement("request").addEventListener("submit", (event) => {
  event.preventDefault();
  submitTask();
});
getElement("request").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    submitTask();
  }
});
getElement("request").addEventListener("change", (event) => {
  if (event.target.name === "task") {
    clearResult();
    showTask();
  }
});
getElement("example").addEventListener("click", () => {
  const hasUserText = fields.text.value.trim() && !Object.values(TASKS).some((task) => task.example.text === fields.text.value);
  if (hasUserText && !confirm("Replace your text with the example?")) return;
  for (const [name, value] of Object.entries(TASKS[fields.task.value].example)) fields[name].value = value;
  submitTask();
});
getElement("login").addEventListener("submit", (event) => {
  event.preventDefault();
  storeKey(event.target.elements.token.value.trim());
  event.target.reset();
  fields.text.focus();
  showTask();
  retryAfterLogin?.();
});
addEventListener("hashchange", loadKey);
loadKey();
showTask();
