// Draws what Python computed. A drag blends two frames and rewrites the SVG paths that Plotly drew,
// which is many times quicker than asking Plotly to draw again.

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
const SWEEP_MS = 9000;

function mountScene(root, scene, Plotly, onRest) {
  const all = (selector) => [...root.querySelectorAll(selector)];
  const earlier = all(".fv-plot");
  root.innerHTML = scene.html; // escaped by the template
  // A change of setting leaves most charts with the same axes and traces, and those need only a repaint.
  all(".fv-plot").forEach((blank, index) => {
    if (!earlier[index]) return;
    earlier[index].ariaLabel = blank.ariaLabel;
    blank.replaceWith(earlier[index]);
  });
  const [slider] = all("input[type=range]"), [play] = all(".fv-play");
  const plots = all(".fv-plot"), slots = all("[data-text]"), boxes = all("input[type=number]");
  const stale = new Set();
  let tau = 0.5, held = false, playing = 0, resting = 0;

  scene.figures.forEach((figure) => figure.data.forEach((trace, index) => (trace.uid = `t${index}`)));
  for (const part of scene.moving) {
    part.frames = new Float32Array(Uint8Array.from(atob(part.frames), (c) => c.charCodeAt(0)).buffer);
    part.data = scene.figures[part.chart].data[part.trace];
  }

  const shapes = scene.figures.map((figure) =>
    JSON.stringify(figure, function (key, value) {
      return scene.moving.some((part) => part.data === this && part.axis === key) ? 0 : value;
    }),
  );
  const lookOf = (plot) => `${plot.clientWidth} ${plot.clientHeight} ${shapes[plots.indexOf(plot)]}`;

  function layoutFor(plot, more = {}) {
    const style = getComputedStyle(plot), { layout } = structuredClone(scene.figures[plots.indexOf(plot)]);
    const font = { family: style.fontFamily, size: parseFloat(style.fontSize), color: style.color };
    return { ...layout, font, width: plot.clientWidth, height: plot.clientHeight, datarevision: Math.random(), ...more };
  }

  function redraw(plot) {
    if (!plot.clientWidth) return;
    stale.delete(plot);
    plot.drawnAs = lookOf(plot);
    Plotly.react(plot, scene.figures[plots.indexOf(plot)].data, layoutFor(plot), CONFIG);
  }

  function paint(arrays, texts) {
    scene.moving.forEach((part, index) => (part.data[part.axis] = arrays[index]));
    for (const { chart, data } of scene.moving) {
      const plot = plots[chart], drawn = plot.querySelector(`.trace${data.uid}`);
      if (!drawn) continue;
      const { xaxis, yaxis } = plot._fullLayout;
      const spots = data.x.map((x, i) => `${xaxis.d2p(x)},${yaxis.d2p(data.y[i])}`);
      drawn.querySelectorAll(".js-line, .js-fill").forEach((path) => path.setAttribute("d", `M${spots.join("L")}`));
      drawn.querySelectorAll(".point").forEach((mark, i) => mark.setAttribute("transform", `translate(${spots[i]})`));
      stale.add(plot);
    }
    slots.forEach((slot, index) => (slot.textContent = texts[index]));
  }

  function place(value, exact) {
    tau = value;
    const shown = { tau: +tau.toPrecision(6), epsilon: +(tau * scene.baseline).toPrecision(4) };
    const digits = { minimumFractionDigits: scene.places, maximumFractionDigits: scene.places };
    const epsilon = scene.places === null ? shown.epsilon.toPrecision(3) : (tau * scene.baseline).toLocaleString("en-US", digits);
    const words = `τ = ${tau.toFixed(2)}` + (scene.baseline === null ? "" : `, ε = ${epsilon} (${all(".fv-unit")[0].textContent})`);
    slider.value = tau;
    slider.style.setProperty("--share", tau);
    slider.setAttribute("aria-valuetext", words);
    all("output")[0].textContent = words;
    boxes.forEach((box) => (box.value = shown[box.name]));
    root.dataset.exact = exact;
  }

  function preview(value) {
    place(value, false);
    const arrays = scene.moving.map(({ frames, base, spread, data, axis }) => {
      const length = data[axis].length, last = frames.length / length - 1;
      const frame = Math.min(Math.floor(tau * last), last - 1), share = tau * last - frame, start = frame * length;
      return Array.from({ length }, (_, i) => base + spread * (frames[start + i] * (1 - share) + frames[start + length + i] * share));
    });
    paint(arrays, scene.texts[Math.round(tau * (scene.texts.length - 1))]);
  }

  function settle(frame) {
    if (held || playing || resting) return preview(tau);
    place(frame.tau, true);
    paint(frame.arrays, frame.texts);
  }

  function rest(delay = 0) {
    clearTimeout(resting);
    resting = setTimeout(() => ((resting = 0), onRest(tau)), delay);
  }

  function setPlaying(on) {
    cancelAnimationFrame(playing);
    playing = 0;
    play.textContent = on ? "Pause" : "Play";
    play.setAttribute("aria-pressed", on);
    if (!on) return rest();
    // With reduced motion the sweep is four still steps.
    const steps = matchMedia("(prefers-reduced-motion: reduce)").matches ? 4 : 100;
    const from = tau > 0.05 ? tau : 1, started = performance.now();
    (function tick() {
      const now = Math.max(from - (performance.now() - started) / SWEEP_MS, 0);
      const next = Math.min(Math.ceil(now * steps) / steps, from);
      if (next !== tau) preview(next);
      if (now > 0) playing = requestAnimationFrame(tick);
      else setPlaying(false);
    })();
  }

  function save(figure, format) {
    const plot = figure.querySelector(".fv-plot"), filename = `fairviz-${figure.dataset.key}`;
    const { data, layout: { meta: axisTitles } } = scene.figures[plots.indexOf(plot)];
    if (format === "csv") {
      const cell = (text) => `"${text.replace(/^\s*[=+\-@]|^[\t\r]/, "'$&").replaceAll('"', '""')}"`;
      const rows = data.flatMap(({ meta, x, y }) => x.flatMap((at, i) => (at === null ? [] : `${cell(meta)},${at},${y[i]}`)));
      const file = new Blob([`\ufeffseries,${axisTitles.map(cell)}\n${rows.join("\n")}\n`], { type: "text/csv" });
      return Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${filename}.csv` }).click();
    }
    const layout = layoutFor(plot, {
      title: { text: figure.querySelector("header b").innerHTML + (slider ? ` at τ = ${tau.toFixed(2)}` : "") },
      font: { family: "Arial, sans-serif", size: 20, color: "#222" },
      margin: { t: 70, l: 30, r: 30, b: 30 }, paper_bgcolor: "white", showlegend: true,
    });
    Plotly.downloadImage({ data, layout }, { format, filename, width: 1280, height: 720, scale: format === "png" ? 2 : 1 });
  }

  if (slider) {
    slider.oninput = () => (playing && setPlaying(false), preview(slider.valueAsNumber));
    slider.onpointerdown = () => (held = true);
    slider.onpointerup = slider.onpointercancel = () => ((held = false), rest());
    slider.onchange = () => rest(slider.matches(":focus-visible") ? 120 : 0);
    for (const box of boxes) {
      box.onchange = () => {
        const value = box.valueAsNumber / (box.name === "tau" ? 1 : scene.baseline);
        preview(Number.isNaN(value) ? tau : Math.min(Math.max(value, 0), 1));
        rest();
      };
    }
    if (play) play.onclick = () => setPlaying(!playing);
  }
  all(".fv-save button").forEach((button) => (button.onclick = () => save(button.closest("figure"), button.value)));
  const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => target.drawnAs === lookOf(target) || redraw(target)));
  for (const plot of plots) {
    resizes.observe(plot); // also draws it for the first time
    plot.onpointerenter = () => !held && stale.has(plot) && redraw(plot); // hover needs Plotly's own copy
  }

  return {
    preview, settle, rest,
    get tau() { return tau; },
    get moving() { return Boolean(held || playing || resting); },
    redraw: () => plots.forEach(redraw),
    unmount() {
      cancelAnimationFrame(playing);
      clearTimeout(resting);
      resizes.disconnect();
    },
  };
}
