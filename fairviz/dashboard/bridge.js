// Connects a scene to Streamlit. It is appended to live.js.

export default function ({ data, parentElement, setStateValue }) {
  const host = (parentElement.fairviz ??= { root: parentElement.appendChild(document.createElement("div")), sent: 0 });
  if (!host.view) Object.assign(host.root, { textContent: "Drawing the charts…", className: "fv-host" });
  host.data = data;
  host.send = setStateValue;
  (window.fairvizPlotly ??= Promise.withResolvers()).promise.then((Plotly) => {
    const { scene, settled, received } = host.data;
    const before = host.view;
    // An answer to an earlier release must not pull the slider back.
    const behind = before && (before.moving || received < host.sent);
    if (host.id !== scene.id) {
      before?.unmount();
      host.id = scene.id;
      host.view = mountScene(host.root, JSON.parse(scene.json), Plotly, (tau) => host.send("rest", { tau, at: (host.sent = Date.now()) }));
      if (settled && behind) {
        host.view.preview(before.tau);
        host.view.rest();
      }
    }
    if (settled && !behind) host.view.settle(settled);
  });
  return () => host.root.isConnected || host.view?.unmount();
}
