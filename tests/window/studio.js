// The window as a user meets it: things are found by their names and worked with real gestures.
import { Key } from "webdriverio";

export class Studio {
  constructor(browser) {
    this.browser = browser;
  }

  /** The text of everything that matches, read in one go so that a redraw cannot split it. */
  texts(selector) {
    return this.browser.execute(
      // biome-ignore lint/performance/useDomNodeTextContent: only rendered text is what a user sees
      (all) => [...document.querySelectorAll(all)].map((element) => element.innerText),
      selector,
    );
  }

  async text(selector) {
    return (await this.texts(selector)).join(" ").replace(/\s+/g, " ");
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

  async click(selector) {
    const element = this.browser.$(selector);
    await element.waitForEnabled();
    await element.click();
  }

  /** Presses the button with this accessible name, in the open dialog if there is one. */
  async press(name) {
    const within = (await this.browser.$("[role=dialog]").isExisting())
      ? "(//*[@role='dialog'])[last()]"
      : "";
    const named = `@aria-label="${name}" or @name="${name}" or normalize-space()="${name}"`;
    await this.click(`${within}//button[${named}]`);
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

  /** WebDriver cannot aim at a line with no width, so this clicks the point halfway along it. */
  async clickWire(from, to) {
    await this.#steady();
    const middle = await this.browser.execute((wire) => {
      const { x, y, width, height } = document.querySelector(wire).getBoundingClientRect();
      return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    }, `[data-id="${from}>${to}"]`);
    await this.browser.action("pointer").move(middle).down().up().perform();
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

  panel(name) {
    return this.text(`[role=tabpanel][aria-label="${name}"]`);
  }

  async editorText(label) {
    await this.browser.$(`.cm-content[aria-label="${label}"]`).waitForExist();
    return this.text(`.cm-content[aria-label="${label}"]`);
  }

  /** React Flow starts a drag on the first move and follows it from the second. */
  async drag(name, x, y) {
    await this.#steady();
    const origin = await this.browser.$(this.node(name)).getElement();
    await this.browser
      .action("pointer")
      .move({ origin })
      .down()
      .move({ origin: "pointer", x: 0, y: 5 })
      .move({ origin: "pointer", x, y })
      .up()
      .perform();
  }

  /** Draws a wire from one card's lower edge onto another card, where a key may be held. */
  async connect(from, to, held) {
    await this.#steady();
    const handle = await this.browser.$(`${this.node(from)} [data-handleid=bottom]`).getElement();
    const target = await this.browser.$(this.node(to)).getElement();
    const pointer = this.browser
      .action("pointer")
      .move({ origin: handle })
      .down()
      .move({ origin: handle, x: 12, y: 12 })
      .move({ origin: target })
      .up();
    // The two devices take their steps together, so the key goes down with the last move.
    const keyboard =
      held && this.browser.action("key").pause(0).pause(0).pause(0).down(held).pause(0).up(held);
    await this.browser.actions(keyboard ? [pointer, keyboard] : [pointer]);
  }
}
