// The window as a user meets it: things are found by their names and worked with real gestures.
import { Key } from "webdriverio";

/** Runs in the page: waits until an element is still, and then watches for its click. */
function aimAt(element, done) {
  const place = () => JSON.stringify(element.getBoundingClientRect());
  function watch(before) {
    if (place() !== before) return requestAnimationFrame(watch.bind(null, place()));
    window.movedAway = () => element.isConnected && place() !== before;
    const hit = () => Object.assign(window, { movedAway: () => false });
    element.addEventListener("click", hit, { capture: true, once: true });
    done();
  }
  watch("");
}

export class Studio {
  constructor(browser) {
    this.browser = browser;
  }

  /** The text of everything that matches, read in one go so that a redraw cannot split it. */
  texts(selector) {
    return this.browser.execute(
      // biome-ignore lint/performance/useDomNodeTextContent: only rendered text is what a user sees
      (all) => [...document.querySelectorAll(all)].map((element) => element.innerText.trim()),
      selector,
    );
  }

  async text(selector) {
    return (await this.texts(selector)).join(" ").replace(/\s+/g, " ").trim();
  }

  /** All that the page holds: its markup, its fields and its storage. */
  everything() {
    return this.browser.execute(() => {
      const fields = [...document.querySelectorAll("input")].map((input) => input.value);
      return JSON.stringify([document.body.outerHTML, fields, localStorage, sessionStorage]);
    });
  }

  attribute(selector, name) {
    return this.browser.execute(
      (one, attribute) => document.querySelector(one)?.getAttribute(attribute),
      selector,
      name,
    );
  }

  /** Aims again, as a user would, if a redraw moved the target from under the pointer. */
  async click(selector) {
    do {
      const element = await this.browser.$(selector);
      await element.waitForEnabled();
      await this.browser.executeAsync(aimAt, await this.browser.$(selector));
      await element.click();
    } while (await this.browser.execute(() => window.movedAway()));
  }

  /** On a busy machine the driver's two clicks come too far apart to count as one gesture. */
  async doubleClick(selector) {
    await this.click(selector);
    await this.browser.execute(
      (one) =>
        document.querySelector(one).dispatchEvent(new MouseEvent("dblclick", { bubbles: true })),
      selector,
    );
  }

  /** Presses the button with this accessible name, in the open dialog if there is one. */
  async press(name) {
    const named = `@aria-label="${name}" or @name="${name}" or normalize-space()="${name}"`;
    // One query, since a dialog may open or close while the button is awaited.
    const dialogs = "//*[@role='dialog']";
    await this.click(
      `(${dialogs})[last()]//button[${named}] | /html[not(${dialogs})]//button[${named}]`,
    );
  }

  keys(...keys) {
    return this.browser.keys(keys);
  }

  /** Replaces the text of a field or a code editor. */
  async fill(label, text) {
    const field = `:is(input, .cm-content)[aria-label="${label}"]`;
    await this.click(field);
    // After a click that missed, the keys below would act on something else.
    await this.browser.$(`${field}:focus`).waitForExist();
    await this.keys(Key.Ctrl, "a");
    await this.keys(Key.Backspace);
    await this.type(text);
  }

  /** Releases each key before the next, or WebKit drops the second of a doubled letter. */
  type(text) {
    const keyboard = this.browser.action("key");
    for (const key of text) keyboard.down(key).up(key);
    return keyboard.perform();
  }

  choose(label, option) {
    return this.browser.$(`select[aria-label="${label}"]`).selectByVisibleText(option);
  }

  /** Chooses from the searchable list that is open. */
  pick(name) {
    return this.click(`[cmdk-item][data-value="${name}"]`);
  }

  node(name) {
    return `.react-flow__node[data-id="${name}"]`;
  }

  select(name) {
    return this.click(`${this.node(name)} strong`);
  }

  /** The canvas refits a few frames after a panel changes size, which would move a gesture's aim. */
  #steady() {
    return this.browser.executeAsync((done) => {
      const watch = (before, frames) => {
        const now = JSON.stringify(
          [...document.querySelectorAll(".react-flow__node")].map((one) =>
            one.getBoundingClientRect(),
          ),
        );
        if (frames === 8) done();
        else requestAnimationFrame(() => watch(now, now === before ? frames + 1 : 0));
      };
      watch("", 0);
    });
  }

  /** The ids of the wires, such as `start>end`. */
  wires() {
    return this.browser.execute(() =>
      [...document.querySelectorAll(".wire")].map(({ dataset }) => dataset.id).sort(),
    );
  }

  /** WebDriver cannot aim at a line, so this finds a point a third of the way along it. */
  async pointOn(from, to) {
    const line = `.wire[data-id="${from}>${to}"] path`;
    await this.browser.$(line).waitForExist();
    await this.#steady();
    return this.browser.execute((selector) => {
      const path = document.querySelector(selector);
      const { x, y } = path.getPointAtLength(path.getTotalLength() / 3);
      const origin = path.ownerSVGElement.getBoundingClientRect();
      const zoom = new DOMMatrix(path.closest(".react-flow__viewport").style.transform).a;
      return { x: Math.round(origin.x + x * zoom), y: Math.round(origin.y + y * zoom) };
    }, line);
  }

  async clickWire(from, to) {
    const point = await this.pointOn(from, to);
    await this.browser.action("pointer").move(point).down().up().perform();
  }

  /** The middle of something on the canvas, moved by some pixels. */
  async pointAt(selector, dx = 0, dy = 0) {
    await this.browser.$(selector).waitForExist();
    await this.#steady();
    const { x, y, width, height } = await this.browser.execute(
      (one) => document.querySelector(one).getBoundingClientRect().toJSON(),
      selector,
    );
    return { x: Math.round(x + width / 2 + dx), y: Math.round(y + height / 2 + dy) };
  }

  /** Drags between two points. A key may be held as the button is let go. */
  async dragBetween({ x, y }, to, held) {
    const pointer = this.browser
      .action("pointer")
      .move({ x, y })
      .down()
      .move({ x: x + 5, y: y + 5 })
      .move({ x: to.x, y: to.y })
      .up();
    // The two devices take their steps together, so the key goes down with the last move.
    const keyboard =
      held && this.browser.action("key").pause(0).pause(0).pause(0).down(held).pause(0).up(held);
    await this.browser.actions(keyboard ? [pointer, keyboard] : [pointer]);
  }

  /** The dot on a card's lower edge, which shows while the pointer is over the card. */
  async port(name) {
    const { x, y } = await this.pointAt(`${this.node(name)} .card`);
    await this.browser.action("pointer").move({ x, y }).perform(true);
    const port = `${this.node(name)} .port[data-side=bottom]`;
    await this.browser.$(port).waitForDisplayed();
    return this.pointAt(port, 0, -2);
  }

  /** Runs a command by its name in the palette. */
  async command(name) {
    await this.keys(Key.Ctrl, "k");
    await this.pick(name);
  }

  /** Waits for the focus to reach a field, and types into it. */
  async typeInto(selector, text) {
    await this.browser.$(`${selector}:focus`).waitForExist();
    await this.type(text);
  }

  /** Searches the open list and takes its first match, by keyboard. */
  async search(name) {
    await this.typeInto("[cmdk-input]", name);
    await this.browser.$(`[cmdk-item][data-value="${name}"][data-selected=true]`).waitForExist();
    await this.keys(Key.Enter);
  }

  nodeNames() {
    return this.texts(".react-flow__node strong");
  }

  nodeStatus(name) {
    return this.attribute(`${this.node(name)} .card`, "data-status");
  }

  /** The run list's mark for the open run, which is in view whatever the inspector shows. */
  runStatus() {
    return this.attribute("[data-run][aria-current=true] [role=img]", "aria-label");
  }

  runId() {
    return this.attribute("[data-run][aria-current=true]", "data-run");
  }

  /** Until its graph has loaded, the run before it stays in view and would take the next click. */
  async openRun(id, list = "data-run") {
    await this.click(`[${list}="${id}"]`);
    await this.browser.$(`[data-run="${id}"][aria-current=true]`).waitForExist();
  }

  panel(name) {
    return this.text(`[role=tabpanel][aria-label="${name}"]`);
  }

  async editorText(label) {
    await this.browser.$(`.cm-content[aria-label="${label}"]`).waitForExist();
    return this.text(`.cm-content[aria-label="${label}"]`);
  }

  async drag(name, dx, dy) {
    const from = await this.pointAt(this.node(name));
    await this.dragBetween(from, { x: from.x + dx + 5, y: from.y + dy + 5 });
  }

  /** Draws a wire from one card's lower edge onto another card. */
  async connect(from, to, held) {
    const target = await this.pointAt(`${this.node(to)} .card`);
    await this.dragBetween(await this.port(from), target, held);
  }
}
