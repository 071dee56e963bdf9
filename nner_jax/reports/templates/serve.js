const byId = id => document.getElementById(id);
const [text, threshold, value, remark, retry, view] =
  ["text", "threshold", "value", "status", "retry", "view"].map(byId);
const TYPING_MS = 150, SLOW_MS = 10_000;
let usualThreshold = threshold.value;
let pending = new AbortController();

function say(message, hasFailed = false) {
  remark.textContent = message;
  remark.classList.toggle("failed", hasFailed);
  retry.hidden = !hasFailed;
}

// What is shown belongs to the controls, or else it is faded and the status says why.
async function update() {
  pending.abort();  // The server then drops that work too.
  const {signal} = pending = new AbortController();
  value.textContent = threshold.value;
  view.classList.add("waiting");
  say("Working…");
  await new Promise(resolve => setTimeout(resolve, TYPING_MS));
  const slow = setTimeout(() => {
    if (!signal.aborted) say("The server has not answered for ten seconds. Still waiting…");
  }, SLOW_MS);
  try {
    const response = await fetch("view", {method: "POST", body: request(), signal});
    const content = await response.text();
    const version = response.headers.get("Model-Version");
    if (version && version !== byId("model").dataset.version) await showNewModel(signal);
    else if (!signal.aborted) show(response, content, Boolean(version));
  } catch (error) {
    if (!signal.aborted) say(`The server does not answer (${error.message}).`, true);
  } finally {
    clearTimeout(slow);
  }
}

function request() {
  // Until the slider is moved, each model keeps its own threshold.
  const isMoved = threshold.value !== usualThreshold;
  const labels = byId("labels")?.value.split(",").filter(label => label.trim());
  return JSON.stringify({texts: [text.value], threshold: isMoved ? Number(threshold.value) : null, labels});
}

// An answer without the server's header is from something on the way, such as a proxy.
function show(response, content, isOurs) {
  view.innerHTML = isOurs && response.ok ? content : "";  // The server escapes the text.
  view.classList.remove("waiting");
  if (!isOurs) say(`The server could not be reached (HTTP status ${response.status}).`, true);
  else if (!response.ok) say(`The server refused: ${JSON.parse(content).error}`, true);
  else say(text.value.trim() && !view.querySelector(".bar") ? "No entities were found." : "");
}

// The server has been restarted with another model. The text stays.
async function showNewModel(signal) {
  const html = await (await fetch(location.href, {signal, cache: "no-store"})).text();
  const model = new DOMParser().parseFromString(html, "text/html").getElementById("model");
  if (!model) throw new Error("its page has changed");
  byId("model").replaceWith(model);
  threshold.value = model.dataset.threshold;
  usualThreshold = threshold.value;
  update();
}

document.oninput = retry.onclick = update;
document.onclick = ({target}) => {
  if (target.id !== "example") return;
  if (!text.value.includes(target.value)) text.value += (text.value.trim() ? "\n\n" : "") + target.value;
  update();
};
// After Back, the browser restores the controls only once the page has loaded.
onpageshow = () => setTimeout(update);
document.onvisibilitychange = () => { if (!document.hidden) update(); };
