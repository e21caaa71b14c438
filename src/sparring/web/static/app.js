"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The token is in a cookie by now, and an address that is copied should not carry it.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

const actions = {
  "add-box"(button) {
    const field = button.closest(".field");
    const boxes = field.querySelector(".boxes");
    const box = boxes.firstElementChild.cloneNode(true);
    const input = box.querySelector("textarea");
    input.value = input.textContent = "";
    input.removeAttribute("id");
    input.ariaLabel = `${field.querySelector("label").textContent}, ${boxes.children.length + 1}`;
    boxes.append(box);
    input.focus();
  },
  "remove-box"(button) {
    // The text moves up and the last box goes, so each box keeps its label.
    const inputs = all("textarea", button.closest(".boxes"));
    const from = inputs.indexOf(button.previousElementSibling);
    inputs.slice(from).forEach((input, at, rest) => (input.value = rest[at + 1]?.value ?? ""));
    if (inputs.length > 1) inputs.pop().parentElement.remove();
    (inputs[from] ?? inputs.at(-1)).focus();
    changed(inputs[0].form);
  },
  "remove-check"(button) {
    const { form } = button;
    button.closest(".check").remove();
    document.getElementById("checks").focus();
    changed(form);
  },
  "select-line"({ form, dataset }) {
    const lines = form.text.value.split("\n").slice(0, dataset.line);
    const end = lines.join("\n").length;
    form.text.setSelectionRange(end - lines.at(-1).length, end);
    form.text.focus();
  },
  "tick-all"(box) {
    for (const each of all("[name=names]", box.form)) each.checked = box.checked;
  },
};

function countTicks() {
  const ticked = all("[name=names]:checked").length;
  for (const button of all("[data-needs-ticks]")) {
    button.disabled = !ticked;
    button.textContent = ticked ? `Run ${ticked} selected` : "Run selected";
  }
}

let latestCheck;
async function showNotes(form) {
  const mine = (latestCheck = Symbol());
  await new Promise((resume) => setTimeout(resume, 250));
  if (mine !== latestCheck) return;
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.dataset.notes, { method: "POST", body }).catch(() => null);
  showOffline(!response?.ok);
  const notes = response?.ok && (await response.json());
  if (!notes || mine !== latestCheck) return;
  for (const slot of all(".notes", form)) {
    const name = slot.dataset.for;
    const lines = Object.entries(notes).flatMap(([className, byField]) =>
      (byField[name] ?? []).map((textContent) =>
        Object.assign(document.createElement("p"), { className, textContent }),
      ),
    );
    // Replacing equal text would have a screen reader say it again.
    if (lines.map((line) => line.textContent).join("") !== slot.textContent) {
      slot.replaceChildren(...lines);
    }
    for (const input of document.getElementsByName(name)) {
      input.ariaInvalid = name in notes.error ? "true" : null;
    }
  }
}

function showOffline(isOffline) {
  document.getElementById("offline").hidden = !isOffline;
}

document.addEventListener("click", ({ target }) => {
  actions[target.dataset.do]?.(target);
  countTicks();
});

let isUnsaved = Boolean(document.querySelector(".problems"));
function changed(form) {
  isUnsaved = true;
  if (form.dataset.notes) showNotes(form);
}

document.addEventListener("input", ({ target }) => {
  if (target.dataset.filters) {
    const wanted = target.value.toLowerCase();
    for (const row of all(target.dataset.filters)) {
      row.hidden = !row.textContent.toLowerCase().includes(wanted);
    }
  } else if (target.form?.matches(".editor")) {
    changed(target.form);
  }
});
document.addEventListener("submit", () => (isUnsaved = false));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

// A list that updates itself keeps its open rows open.
let openKeys = new Set();
document.addEventListener("htmx:beforeSwap", () => {
  openKeys = new Set(all("details[data-key][open]").map((row) => row.dataset.key));
});
document.addEventListener("htmx:afterSettle", ({ target }) => {
  for (const row of all("details[data-key]:not([open])", target)) {
    row.open = openKeys.has(row.dataset.key);
  }
  if (target.id === "criteria") {
    target.lastElementChild.querySelector(".field :is(input, textarea, select)").focus();
  }
  countTicks();
});
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) showOffline(false);
});
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => showOffline(true));
}
countTicks();
