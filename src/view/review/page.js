// The page reads whole without this. It adds the search, the buttons, and links by a prefix of an id.
"use strict";

const form = document.getElementById("search");
const findings = [...document.querySelectorAll(".finding")];
const choices = ["compiler", "outcome", "change"];

/** The words that a finding is searched by, each with a blank before it. */
const wordsOf = new Map();

/** @param {string} text */
function asWords(text) {
  return " " + text.toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean).join(" ");
}

/** @param {HTMLElement} finding */
function searchedWords(finding) {
  if (!wordsOf.has(finding)) {
    const parts = [...finding.querySelectorAll(".searched")].map(part => part.textContent);
    parts.push(finding.closest(".family").querySelector("summary b").textContent);
    parts.push(finding.closest(".group").id, ...Object.values(finding.dataset));
    wordsOf.set(finding, asWords(parts.join(" ")));
  }
  return wordsOf.get(finding);
}

/**
 * A typed word has to start a word, so that "ice" does not find "device".
 * @param {HTMLElement} finding
 * @param {string[]} typedWords
 */
function matches(finding, typedWords) {
  for (const name of choices) {
    const wanted = form.elements[name].value;
    if (wanted && !finding.dataset[name].split(",").includes(wanted)) {
      return false;
    }
  }
  return typedWords.every(word => searchedWords(finding).includes(word));
}

function search() {
  const typedWords = form.elements.text.value.split(/\s+/).filter(Boolean).map(asWords);
  for (const finding of findings) {
    finding.hidden = !matches(finding, typedWords);
  }

  const count = findings.filter(finding => !finding.hidden).length;
  const isNarrowed = count < findings.length;

  for (const holder of document.querySelectorAll(".family, .page, section.group")) {
    holder.hidden = !holder.querySelector(".finding:not([hidden])");
    if (holder.matches(".page")) {
      holder.open = isNarrowed;
    }
  }

  const counted = isNarrowed ? `${count} of ${findings.length} findings match` : `${count} findings`;
  form.querySelector("output").textContent = count > 0 ? counted : "Nothing matches";
}

/** @param {string} id An anchor, or the start of the id of a finding or a family. */
function elementFor(id) {
  const start = CSS.escape(id);
  return document.getElementById(id) ?? document.querySelector(`.finding[id^="${start}"], [id^="family-${start}"]`);
}

/** Brings what the address names into view, even if it is folded or the search has hidden it. */
function follow() {
  const target = location.hash.length > 1 && elementFor(location.hash.slice(1));
  if (!target) {
    return;
  }

  if (target.closest("[hidden]")) {
    form.reset();
    search();
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
}

/** @param {HTMLButtonElement} button */
async function copy(button) {
  const text = button.nextElementSibling;
  getSelection().selectAllChildren(text);

  // A page that is served over plain HTTP has no clipboard. The text is then at least selected.
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: press Ctrl-C";
  }
}

for (const name of choices) {
  const values = new Set(findings.flatMap(finding => finding.dataset[name].split(",")));
  values.delete("");
  form.elements[name].append(...[...values].sort().map(value => new Option(value)));
}

form.addEventListener("input", search);
form.addEventListener("change", search);
form.addEventListener("submit", event => event.preventDefault());
addEventListener("hashchange", follow);

document.addEventListener("click", event => {
  if (event.target.matches(".copyable button")) {
    copy(event.target);
  } else if (event.target.hash === location.hash) {
    // A link to the present address raises no `hashchange`.
    follow();
  }
});

addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details:not(.long)")) {
    fold.open = true;
  }
});

for (const control of document.querySelectorAll("#search, .copyable button")) {
  control.hidden = false;
}
search();
follow();
