// What the frame around every page needs from the browser.

const STORE = "fairviz";
const LONGEST_WAIT_MS = 2000;
const LOOK_EVERY_MS = 100;

function once() {
  // Streamlit adds a history entry for each change of the query, which would make Back undo settings.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, to) =>
    new URL(to, location).pathname === location.pathname ? history.replaceState(state, title, to) : push(state, title, to);
  // By a double click's second half, another button may have moved under the pointer.
  const isRepeat = (event) => event.detail > 1 && event.target.closest("[class*=st-key-action_]");
  document.addEventListener("click", (event) => isRepeat(event) && event.stopPropagation(), true);
  // A change of page drops edits that Python has not seen, so the click waits for the run that they start.
  const frame = {};
  frame.onRun = () => {
    const { link } = frame;
    Object.assign(frame, { isEdited: false, link: null });
    link?.click();
  };
  document.addEventListener("input", () => (frame.isEdited = true), true);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-testid$=NavLink]");
    if (!link || !frame.isEdited || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    frame.link = link;
    setTimeout(() => frame.link && frame.onRun(), LONGEST_WAIT_MS); // an edit that changed nothing starts no run
  }, true);
  return frame;
}

// Python sets these boxes on every run, which would overwrite typing, until it hears that they have loaded.
function reportLoaded(frame, awaited, send) {
  clearInterval(frame.looking);
  if (!Object.keys(awaited).length) return;
  frame.looking = setInterval(() => {
    const tickets = Object.keys(awaited).filter((key) => document.querySelector(`.st-key-${CSS.escape(key)} :is(input, button)`)).map((key) => awaited[key]);
    if (tickets.some((ticket) => !frame.reported?.includes(ticket))) send((frame.reported = tickets));
  }, LOOK_EVERY_MS);
}

export default function ({ data: { visit, plotly, kept, isRestored, awaited }, setStateValue }) {
  const frame = (window.fairvizFrame ??= once());
  if (plotly) {
    // Streamlit's own charts overwrite window.Plotly, so bridge.js waits for the copy that is loaded here.
    const slot = (window.fairvizPlotly ??= Promise.withResolvers());
    const onload = () => slot.resolve(window.Plotly);
    frame.script ??= document.head.appendChild(Object.assign(document.createElement("script"), { src: plotly, onload }));
    return frame.onRun();
  }
  reportLoaded(frame, awaited, (tickets) => setStateValue("loaded", tickets));
  // An upload's settings wait in the tab for the session that follows a reload.
  const stored = JSON.parse(sessionStorage.getItem(STORE));
  if (stored && stored.visit !== visit && !isRestored) {
    if (frame.offeredTo !== visit) setStateValue("stored", { visit, values: stored.kept });
    frame.offeredTo = visit;
  } else if (Object.keys(kept).length) sessionStorage.setItem(STORE, JSON.stringify({ visit, kept }));
  else sessionStorage.removeItem(STORE);
}
