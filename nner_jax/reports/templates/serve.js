const [text, threshold, value, remark, view, example] =
  ["text", "threshold", "value", "status", "view", "example"].map(id => document.getElementById(id));
const TYPING_MS = 150, SLOW_MS = 10_000;
const firstThreshold = threshold.value;
let pending = new AbortController();

// What is shown belongs to the controls, or else it is faded and the status says why.
async function update() {
  pending.abort();  // The server then drops that work too.
  const {signal} = pending = new AbortController();
  const say = message => { if (!signal.aborted) remark.textContent = message; };
  const isMoved = threshold.value !== firstThreshold;
  value.textContent = threshold.value;
  view.classList.add("waiting");
  say("Working…");
  await new Promise(resolve => setTimeout(resolve, TYPING_MS));
  const slow = setTimeout(say, SLOW_MS, "The server has not answered for ten seconds. Still waiting…");
  try {
    // Until the slider is moved, each model keeps its own threshold.
    const body = JSON.stringify({texts: [text.value], threshold: isMoved ? Number(threshold.value) : null});
    const response = await fetch("view", {method: "POST", body, signal});
    const content = await response.text();
    if (signal.aborted) return;
    view.innerHTML = response.ok ? content : "";  // The server escapes the text.
    view.classList.remove("waiting");
    say(response.ok ? "" : `The server refused: ${JSON.parse(content).error}`);
  } catch (error) {
    say(`The server does not answer (${error.message}).`);
  } finally {
    clearTimeout(slow);
  }
}

text.oninput = threshold.oninput = update;
// After Back, the browser restores the controls only once the page has loaded.
onpageshow = () => setTimeout(update);
if (example) example.onclick = () => { text.value = example.value; update(); };
