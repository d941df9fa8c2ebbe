// Connects a scene to Streamlit. It is appended to live.js.

function newHost(parent) {
  const host = { root: parent.appendChild(document.createElement("div")), sent: 0 };
  // A click elsewhere, or Escape, acts on the τ on screen, so that τ must reach Python first.
  const flush = (event) => {
    if (!host.root.isConnected) return document.removeEventListener(event.type, flush, true);
    if (event.type === "click" ? !host.root.contains(event.target) : event.key === "Escape") host.view?.flush();
  };
  for (const type of ["click", "keydown"]) document.addEventListener(type, flush, true);
  return host;
}

export default function ({ data, parentElement, setStateValue }) {
  const host = (parentElement.fairviz ??= newHost(parentElement));
  if (!host.view) Object.assign(host.root, { textContent: "Drawing the charts…", className: "fv-host" });
  const parsed = (bytes) => JSON.parse(new TextDecoder().decode(bytes)), lineEnd = data.indexOf(10);
  host.data = { ...parsed(data.subarray(0, lineEnd)), scene: data.subarray(lineEnd) };
  host.send = (tau) => setStateValue("rest", { tau, visit: host.data.visit, at: (host.sent = Math.max(Date.now(), host.sent + 1)) });
  (window.fairvizPlotly ??= Promise.withResolvers()).promise.then((Plotly) => {
    const { id, scene, subject, settled, visit, received } = host.data;
    const before = host.view;
    if (received >= host.sent) host.sent = 0;
    // An answer to an earlier release must not pull the slider back.
    const wasMoving = before?.moving, behind = wasMoving || host.sent > 0;
    if (host.id !== id) {
      before?.unmount();
      host.id = id;
      host.view = mountScene(host.root, parsed(scene), Plotly, (tau) => host.send(tau));
      if (behind) host.view.preview(before.tau);
      if (wasMoving && !host.view.held) host.view.rest();
    }
    if (host.sent && host.visit !== visit) host.send(host.view.tau); // it went to a session that was lost
    host.visit = visit;
    host.root.dataset.subject = subject;
    if (settled && !behind) host.view.settle(settled);
  });
  return () => host.root.isConnected || host.view?.unmount();
}
