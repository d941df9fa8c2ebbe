// Draws what Python computed. A drag blends two frames and rewrites the SVG paths that Plotly drew,
// which is many times quicker than asking Plotly to draw again.

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
const SWEEP_MS = 9000;

// Puts a scene's HTML (escaped by the template) in place, keeping what the visitor may be using.
function renew(root, html) {
  const fresh = Object.assign(document.createElement("div"), { innerHTML: html });
  // A change of setting leaves most charts with the same axes and traces, and those need only a repaint.
  const earlier = root.querySelectorAll(".fv-plot");
  fresh.querySelectorAll(".fv-plot").forEach((blank, index) => {
    if (!earlier[index]) return;
    earlier[index].ariaLabel = blank.ariaLabel;
    blank.replaceWith(earlier[index]);
  });
  // Taking the control out of the page, even for an instant, would end a drag and lose what is being typed.
  const markup = fresh.querySelector(".fv-control")?.outerHTML;
  if (markup && markup === root.controlMarkup) root.querySelector(".fv-body").replaceWith(fresh.querySelector(".fv-body"));
  else root.replaceChildren(...fresh.children);
  root.controlMarkup = markup;
}

// The value at a fractional place in a rising list, and the place of a value.
function valueAt(values, share) {
  const at = share * (values.length - 1), low = Math.min(Math.floor(at), values.length - 2);
  return values[low] + (at - low) * (values[low + 1] - values[low]);
}
function shareOf(values, value) {
  const low = Math.min(Math.max(values.findLastIndex((one) => one <= value), 0), values.length - 2);
  return (low + (value - values[low]) / (values[low + 1] - values[low])) / (values.length - 1);
}

function tauText(tau) {
  return Math.abs(tau - tau.toFixed(2)) < 1e-9 ? tau.toFixed(2) : String(+tau.toPrecision(3));
}

// Plotly centres an axis's title under the plotting area, which long names can push to the edge of a phone.
function keepTitleInside(plot) {
  const title = plot.querySelector(".g-xtitle");
  if (!title) return;
  title.style.translate = "";
  const excess = title.getBoundingClientRect().right - plot.getBoundingClientRect().right;
  if (excess > 0) title.style.translate = `${-excess}px`;
}

// Changing a text node in place spares the browser the styles of a new one.
function write(element, text) {
  if (element.textContent === text) return;
  if (element.childNodes.length === 1) element.firstChild.data = text;
  else element.textContent = text;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([`\ufeff${text}`], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function chartTable({ data, headings, series }) {
  const cell = (value) => (typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : +value.toPrecision(7));
  const rows = series.flatMap(({ trace, name, labels }) => {
    const { x, y } = data[trace];
    return x.flatMap((at, i) => (at === null || y[i] === null ? [] : [[name, at, labels[i] ?? y[i]]]));
  });
  return [headings, ...rows].map((row) => `${row.map(cell)}\n`).join("");
}

function mountScene(root, scene, Plotly, onRest) {
  renew(root, scene.html);
  const all = (selector) => [...root.querySelectorAll(selector)];
  const [slider] = all("input[type=range]"), [play] = all(".fv-play"), [readout] = all("output");
  const plots = all(".fv-plot"), slots = all("[data-text]"), boxes = all("input[type=number]");
  const { track } = scene, stale = new Set();
  const digits = track?.amounts && new Intl.NumberFormat("en-US", { minimumFractionDigits: track.places, maximumFractionDigits: track.places });
  let tau = 0.5, playing = 0, resting = 0;

  scene.figures.forEach((figure) => figure.data.forEach((trace, index) => (trace.uid = `t${index}`)));
  for (const part of scene.moving) {
    part.frames = new Float32Array(Uint8Array.from(atob(part.frames), (c) => c.charCodeAt(0)).buffer);
    part.data = scene.figures[part.chart].data[part.trace];
  }
  const movingTraces = new Map(scene.moving.map(({ data, chart }) => [data, plots[chart]]));

  const shapes = scene.figures.map(({ data, layout }) =>
    JSON.stringify([layout, data.map((trace) => (movingTraces.has(trace) ? { ...trace, x: trace.x.length, y: 0 } : trace))]),
  );
  const figureOf = (plot) => scene.figures[plots.indexOf(plot)];
  const lookOf = (plot) => `${plot.clientWidth} ${plot.clientHeight} ${shapes[plots.indexOf(plot)]}`;

  function layoutFor(plot, more = {}) {
    const style = getComputedStyle(plot), layout = structuredClone(figureOf(plot).layout);
    const font = { family: style.fontFamily, size: parseFloat(style.fontSize), color: style.color };
    // Room for the usual labels. Plotly makes more where they need it, but by drawing the chart twice.
    const margin = { ...layout.margin, l: 3.6 * font.size + 16, b: 2.5 * font.size + 14 };
    return { ...layout, font, margin, width: plot.clientWidth, height: plot.clientHeight, datarevision: Math.random(), ...more };
  }

  function redraw(plot) {
    if (!plot.clientWidth) return;
    stale.delete(plot);
    plot.drawnAs = lookOf(plot);
    Plotly.react(plot, figureOf(plot).data, layoutFor(plot), CONFIG).then(keepTitleInside);
  }

  // A drag spends nothing on what is out of view. That catches up when it is scrolled to, or the slider rests.
  const unseen = new Set(), blockOf = (element) => element.closest("figure, tr, dl, p") ?? root;
  const slotBlocks = slots.map(blockOf);
  let catchUp = null;
  const sight = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) unseen[isIntersecting ? "delete" : "add"](target);
    catchUp?.();
  });
  new Set([...plots, ...slotBlocks]).forEach((block) => sight.observe(block));

  function paint(arrays, textOf) {
    const isLeft = (block) => (slider?.held || playing) && unseen.has(block);
    catchUp = slider?.held || playing ? () => paint(arrays, textOf) : null;
    scene.moving.forEach((part, index) => (part.data[part.axis] = arrays[index]));
    for (const [{ uid, x, y }, plot] of movingTraces) {
      const drawn = !isLeft(plot) && plot.querySelector(`.trace${uid}`);
      if (!drawn) continue;
      const { xaxis, yaxis } = plot._fullLayout;
      const spots = x.map((at, i) => (at === null || y[i] === null ? "" : `${xaxis.d2p(at)},${yaxis.d2p(y[i])}`));
      const outline = spots.map((spot, i) => spot && (spots[i - 1] ? "L" : "M") + spot).join("");
      // Plotly gives each piece of a broken line its own path. Here the first draws them all.
      for (const kind of [".js-line", ".js-fill"]) drawn.querySelectorAll(kind).forEach((path, i) => path.setAttribute("d", i ? "" : outline));
      drawn.querySelectorAll(".point").forEach((mark, i) => mark.setAttribute("transform", `translate(${spots[i]})`));
      stale.add(plot);
    }
    slots.forEach((slot, index) => isLeft(slotBlocks[index]) || write(slot, textOf(slot.dataset.text)));
  }

  function fill(box) {
    box.value = box.name === "tau" ? +tau.toPrecision(6) : track.amounts ? +valueAt(track.amounts, tau).toPrecision(Math.max(4, Math.ceil(Math.log10(valueAt(track.amounts, tau) || 1)))) : "";
    box.typed = false;
  }

  function place(value, exact) {
    tau = value;
    const allowed = track.amounts ? `aims for a gap of ${track.prefix}${digits.format(valueAt(track.amounts, tau))}${track.suffix} · ` : "";
    write(readout, `${allowed}τ = ${tauText(tau)}`);
    slider.value = tau;
    slider.style.setProperty("--share", tau);
    slider.setAttribute("aria-valuetext", readout.textContent);
    boxes.filter((box) => !box.matches(":focus")).forEach(fill);
    root.dataset.exact = exact;
  }

  function preview(value) {
    place(Math.min(Math.max(value, track.least), 1), false);
    const arrays = scene.moving.map(({ frames, base, spread, data, axis }) => {
      const length = data[axis].length, last = frames.length / length - 1;
      const frame = Math.min(Math.floor(tau * last), last - 1), share = tau * last - frame, start = frame * length;
      return Array.from({ length }, (_, i) => {
        const blend = base + spread * (frames[start + i] * (1 - share) + frames[start + length + i] * share);
        return Number.isNaN(blend) ? null : blend;
      });
    });
    paint(arrays, (name) => scene.texts[name][Math.round(tau * (scene.texts[name].length - 1))]);
  }

  const isMoving = () => Boolean(slider?.held || playing || resting);

  function settle(frame) {
    if (isMoving()) return preview(tau);
    place(frame.tau, true);
    paint(frame.arrays, (name) => frame.texts[name]);
  }

  function rest(delay = 0) {
    catchUp?.();
    clearTimeout(resting);
    resting = setTimeout(() => ((resting = 0), onRest(tau)), delay);
  }

  function commit(box) {
    const value = box.name === "tau" ? box.valueAsNumber : shareOf(track.amounts, box.valueAsNumber);
    preview(Number.isNaN(value) ? tau : value);
    fill(box);
    rest();
  }

  // Reports at once whatever is typed, playing or waiting. Returns whether there was any.
  function flush() {
    boxes.filter((box) => box.typed).forEach(commit);
    if (playing) setPlaying(false);
    if (!resting) return false;
    clearTimeout(resting);
    resting = 0;
    onRest(tau);
    return true;
  }

  function showPlaying(on) {
    play.textContent = on ? "Pause" : "Play";
    play.setAttribute("aria-pressed", on);
  }

  function setPlaying(on) {
    cancelAnimationFrame(playing);
    playing = 0;
    showPlaying(on);
    if (!on) return rest();
    // With reduced motion the sweep is four still steps.
    const steps = matchMedia("(prefers-reduced-motion: reduce)").matches ? 4 : 100;
    const from = tau > track.least + 0.05 ? tau : 1, started = performance.now();
    (function tick() {
      const now = Math.max(from - (performance.now() - started) / SWEEP_MS, track.least);
      const next = now > track.least ? Math.min(Math.ceil(now * steps) / steps, from) : now;
      if (next !== tau) preview(next);
      if (now > track.least) playing = requestAnimationFrame(tick);
      else setPlaying(false);
    })();
  }

  function save(card, format) {
    const plot = card.querySelector(".fv-plot"), figure = figureOf(plot), filename = `fairviz-${card.dataset.key}`;
    if (format === "csv") return download(`${filename}.csv`, chartTable(figure));
    const { text, subject } = figure.title;
    const layout = layoutFor(plot, {
      title: { text: text + (slider ? ` at τ = ${tauText(tau)}` : ""), subtitle: { text: subject } },
      font: { family: "Arial, sans-serif", size: 20, color: "#222" },
      margin: { t: 110, l: 130, r: 30, b: 90 }, paper_bgcolor: "white", showlegend: true,
    });
    Plotly.downloadImage({ data: figure.data, layout }, { format, filename, width: 1280, height: 720, scale: format === "png" ? 2 : 1 });
  }

  if (slider) {
    const [control] = all(".fv-control");
    control.style.setProperty("--least", track.least);
    control.classList.toggle("fv-limited", track.least > 0);
    all(".fv-hint")[0].textContent = track.hint;
    for (const unit of all(".fv-unit")) {
      unit.parentElement.hidden = !track.amounts;
      unit.textContent = track.unit ? `(${track.unit})` : "";
    }
    slider.oninput = () => (playing && setPlaying(false), preview(slider.valueAsNumber));
    slider.onpointerdown = () => (slider.held = true);
    slider.onpointerup = slider.onpointercancel = () => ((slider.held = false), rest());
    slider.onchange = () => rest(slider.matches(":focus-visible") ? 120 : 0);
    for (const box of boxes) {
      box.oninput = () => (box.typed = true);
      box.onchange = box.onblur = () => (box.typed ? commit(box) : fill(box));
    }
    if (play) (play.onclick = () => setPlaying(!playing)), showPlaying(false);
  }
  all(".fv-save button").forEach((button) => (button.onclick = () => save(button.closest("figure"), button.value)));
  // Charts below the fold are drawn after the first screen has been painted.
  const isOnScreen = (plot) => plot.getBoundingClientRect().top < innerHeight;
  const refresh = (plot) => plot.drawnAs === lookOf(plot) || !mounted || redraw(plot);
  const resizes = new ResizeObserver((entries) =>
    entries.forEach(({ target }) => (isOnScreen(target) ? refresh(target) : setTimeout(refresh, 30, target))),
  );
  let mounted = true;
  for (const plot of plots) {
    resizes.observe(plot); // also draws it for the first time
    plot.onpointerenter = () => !slider?.held && stale.has(plot) && redraw(plot); // hover needs Plotly's own copy
  }

  return {
    preview, settle, rest, flush,
    get tau() { return tau; },
    get held() { return Boolean(slider?.held); },
    get moving() { return isMoving(); },
    redraw: () => plots.forEach(redraw),
    unmount() {
      mounted = false;
      cancelAnimationFrame(playing);
      clearTimeout(resting);
      resizes.disconnect();
      sight.disconnect();
    },
  };
}
