// Timing from inside the window, so that WebDriver's own delays are not counted.

/** Runs in the page, and makes the tools that a measurement is given. */
function tools() {
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const text = (selector) => one(selector)?.textContent;
  const frame = () => new Promise(requestAnimationFrame);

  /** The time until the first frame in which `isDone` is painted, and the longest frame till then. */
  async function time(act, isDone) {
    const began = performance.now();
    let [last, stall] = [began, 0];
    act();
    for (let done = false; !done; ) {
      await frame();
      done = isDone();
      // A timer set during a frame fires once that frame is painted.
      await new Promise((painted) => setTimeout(painted));
      stall = Math.max(stall, performance.now() - last);
      last = performance.now();
      if (last - began > 100_000) throw new Error(`never: ${isDone}\n${document.body.textContent}`);
    }
    return { seconds: (last - began) / 1000, stall: stall / 1000 };
  }

  const until = (isDone) => time(() => {}, isDone);

  /** Waits until frames come at their usual pace, so that one measurement does not pay for another. */
  async function rest() {
    const giveUp = performance.now() + 3000;
    for (let calm = 0; calm < 6 && performance.now() < giveUp; ) {
      calm = (await until(() => true)).seconds < 0.03 ? calm + 1 : 0;
    }
  }

  const press = (name) => one(`button:is([aria-label="${name}"], [name="${name}"])`).click();
  const key = (key, more) => window.dispatchEvent(new KeyboardEvent("keydown", { key, ...more }));

  /** Sets a field as typing does, past React's own record of its value. */
  function enter(field, value) {
    Reflect.set(Object.getPrototypeOf(field), "value", value, field);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  const openGraph = (name) =>
    time(
      () => one(`[aria-label=Graphs] [title="${name}.graph.json"]`).click(),
      () => one(`[aria-label="The graph ${name}"][data-framed=true] .card`),
    );

  /** The mean frame while something is dragged out and back. It checks that `mover` goes along. */
  async function drag(handle, mover, frames) {
    const { x, y } = one(handle).getBoundingClientRect();
    const place = () => one(mover).style.transform;
    function mouse(type, step) {
      const at = { clientX: x + 20 - step * 8, clientY: y + 20 - step * 6 };
      const event = new MouseEvent(type, { ...at, bubbles: true, view: window, buttons: 1 });
      one(handle).dispatchEvent(event);
    }
    await rest();
    mouse("mousedown", 0);
    const [places, began] = [new Set(), performance.now()];
    for (let step = 1; step <= frames; step++) {
      mouse("mousemove", Math.min(step, frames - step));
      await frame();
      places.add(place());
    }
    const seconds = (performance.now() - began) / frames / 1000;
    mouse("mouseup", 0);
    if (places.size < frames / 2 - 1) throw new Error(`${mover} did not follow the pointer`);
    return seconds;
  }

  return { one, all, text, time, until, rest, press, key, enter, openGraph, drag };
}

/** Runs `measure(tools, ...args)` in the page. It can see nothing of the module that it is in. */
export const inPage = (browser, measure, ...args) =>
  browser.executeScript(`return (${measure})((${tools})(), ...arguments);`, args);
