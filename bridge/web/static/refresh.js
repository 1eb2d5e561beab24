// Keeps a page current by fetching it again, and changing only what differs, so
// that the focus, a selection and an opened section all stay as they are.

const period = 1000 * document.body.dataset.refresh;
const patience = 10_000;
const outdated = document.getElementById("outdated");
const freeze = document.getElementById("freeze");
let updated = new Date();
let frozen = false;

function load() {
  return new Promise((resolve, reject) => {
    // Unlike fetch, this parses the reply with no string that could be taken for HTML.
    const request = new XMLHttpRequest();
    request.open("GET", location.href);
    request.responseType = "document";
    request.timeout = patience;
    request.onload = () => (request.status === 200 ? resolve(request.response) : reject(refusal(request)));
    request.onerror = request.ontimeout = () => reject(new Error("The daemon does not answer."));
    request.send();
  });
}

function refusal(request) {
  const text = request.response?.querySelector(".verdict")?.textContent;
  return new Error(text ?? `The daemon answered with status ${request.status}.`);
}

function update(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  updateChildren(node, wanted);
}

function updateChildren(parent, wantedParent) {
  const byID = new Map([...parent.children].filter((child) => child.id).map((child) => [child.id, child]));
  let next = parent.firstChild;
  for (const wanted of [...wantedParent.childNodes]) {
    const kept = wanted.id ? byID.get(wanted.id) : next?.nodeName === wanted.nodeName && !next.id && next;
    if (kept) update(kept, wanted);
    if (kept && kept === next) next = next.nextSibling;
    else parent.insertBefore(kept || wanted, next);
  }
  while (next) {
    const extra = next;
    next = next.nextSibling;
    extra.remove();
  }
}

function show(page) {
  const focused = document.activeElement;
  for (const region of document.querySelectorAll("[data-live]")) update(region, page.getElementById(region.id));
  // A row that has moved loses the focus.
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
  updated = new Date();
  warn("");
}

function warn(cause) {
  const text = cause && `This page is stale: it is from ${updated.toLocaleTimeString()}. ${cause}`;
  if (outdated.textContent !== text) outdated.textContent = text;
  outdated.hidden = !cause;
}

async function keepCurrent() {
  for (;;) {
    await new Promise((wake) => {
      setTimeout(wake, period);
      document.onvisibilitychange = wake;
    });
    if (frozen || document.hidden) continue;
    try {
      const page = await load();
      if (!frozen) show(page);
    } catch (error) {
      warn(error.message);
    }
  }
}

freeze.addEventListener("click", () => {
  frozen = !frozen;
  freeze.setAttribute("aria-pressed", frozen);
  if (frozen) warn("You have frozen it.");
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || event.target === search || !search) return;
  event.preventDefault();
  search.focus();
});

if (period) {
  freeze.hidden = false;
  keepCurrent();
}
