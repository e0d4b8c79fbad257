// The results explorer. Its state is the page's address: a choice changes the address, and the page is drawn from it.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// What the address says. Anything that is missing from it, or not in the study, takes its default.
function readState(study) {
  const query = new URLSearchParams(location.search);
  const named = (name, options) => options.find((option) => String(option) === query.get(name));
  const methods = query.has("method") ? query.getAll("method") : study.firstDrawn;
  return {
    problem: named("problem", study.problems) ?? study.problems[0],
    gamma: named("gamma", study.gammas) ?? study.gammas.at(-1),
    drawn: study.methods.filter((method) => methods.includes(method)),
  };
}

function addressOf({ problem, gamma, drawn }) {
  const query = new URLSearchParams({ problem, gamma });
  for (const method of drawn.length ? drawn : [""]) query.append("method", method);
  return `?${query}`;
}

// A sentence on the chosen methods that have no curve here.
function absentNote(study, { problem, gamma, drawn }) {
  if (!drawn.length) return "Choose a method to draw it.";
  const here = study.cells.filter((cell) => cell.problem === problem && (cell.gamma ?? gamma) === gamma);
  const absent = drawn.filter((method) => !here.some((cell) => cell.method === method));
  return absent.length ? `Not run on ${problem} at γ = ${gamma}: ${absent.join(", ")}.` : "";
}

// A finger cannot hover, and rarely hits a dot. So a tap or a click reads the nearest mark into a line above the chart.
function readNearest({ chart, reading }, { clientX, clientY }) {
  const distance = (mark) => {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    if (mark.closest(".mark-symbol")) return Math.hypot(clientX - (left + right) / 2, clientY - (top + bottom) / 2);
    return Math.hypot(Math.max(left - clientX, 0, clientX - right), Math.max(top - clientY, 0, clientY - bottom));
  };
  const marks = [...chart.querySelectorAll(".role-mark:not(.mark-line) > *")].filter((mark) => mark.__data__?.tooltip);
  const [nearest] = marks.map((mark) => [distance(mark), mark]).sort(([a], [b]) => a - b).map(([, mark]) => mark);
  clearReading({ chart, reading });
  if (!nearest) return;
  const { method, ...values } = nearest.__data__.tooltip;
  reading.textContent = `${method}: ${Object.entries(values).map((pair) => pair.join(" ")).join(", ")}`;
  nearest.toggleAttribute("data-read", true);
}

function clearReading({ chart, reading }) {
  reading.textContent = "";
  chart.querySelector("[data-read]")?.removeAttribute("data-read");
}

async function startExplorer(place, study) {
  const views = [];
  const menu = (name, options) => {
    const select = element("select", { name }, ...options.map((option) => new Option(option, option)));
    select.setAttribute("autocomplete", "off"); // or Back would restore a choice that the address does not have
    select.onchange = () => choose({ [name]: select.value });
    return select;
  };
  const problemMenu = menu("problem", study.problems);
  const gammaMenu = menu("gamma", study.gammas);
  const buttons = study.methods.map((method, index) => {
    const button = element("button", { type: "button", value: method, onclick: () => toggle(method) }, method);
    button.style.setProperty("--colour", study.colours[index]);
    return button;
  });
  const note = element("p", { className: "note", role: "status" });
  const panels = Object.entries(study.panels).map(([name, { title, key, spec }]) => {
    const chart = element("div", { className: "chart" });
    const caption = element("figcaption", {}, element("strong", {}, title), ` ${key}`);
    // No paragraph: the site hides an empty one in a figure, and the chart would jump whenever a reading is cleared.
    const reading = element("div", { className: "reading", role: "status" });
    chart.onclick = (event) => readNearest({ chart, reading }, event);
    return { chart, reading, spec, figure: element("figure", { id: `explorer-${name}` }, caption, reading, chart) };
  });

  document.head.append(element("style", {}, study.style));
  place.append(
    element("div", { className: "menus" }, element("label", {}, "Problem", problemMenu), element("label", {}, "γ", gammaMenu)),
    element("div", { className: "methods", role: "group", ariaLabel: "Methods to draw" }, ...buttons),
    note,
    element("div", { className: "panels" }, ...panels.map((panel) => panel.figure)),
  );

  for (const { chart, spec } of panels) {
    const cells = study.cells.map((cell) => ({ ...cell })); // a view marks the rows that it is given
    const datasets = { ...spec.datasets, cells };
    const { view } = await vegaEmbed(chart, { ...spec, datasets }, { actions: false, renderer: "svg" });
    views.push(view);
    view.addEventListener("click", (_, item) => {
      if (item?.mark.name?.startsWith("draw_")) add(item.datum.method);
      if (item?.mark.name?.startsWith("choose_gamma")) choose({ gamma: item.datum.gamma });
    });
  }

  function draw() {
    const state = readState(study);
    problemMenu.value = state.problem;
    gammaMenu.value = state.gamma;
    for (const button of buttons) button.setAttribute("aria-pressed", state.drawn.includes(button.value));
    note.textContent = absentNote(study, state);
    panels.forEach(clearReading);
    for (const view of views) {
      for (const [name, value] of Object.entries(state)) view.signal(name, value);
      view.resize().runAsync();
    }
  }

  function choose(changes) {
    history.pushState(null, "", addressOf({ ...readState(study), ...changes }));
    draw();
  }

  function add(method) {
    const { drawn } = readState(study);
    if (!drawn.includes(method)) choose({ drawn: [...drawn, method] });
  }

  function toggle(method) {
    const { drawn } = readState(study);
    choose({ drawn: drawn.includes(method) ? drawn.filter((other) => other !== method) : [...drawn, method] });
  }

  addEventListener("popstate", draw);
  addEventListener("pageshow", draw);
  draw();
}
