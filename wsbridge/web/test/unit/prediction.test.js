import assert from "node:assert/strict";
import { test } from "node:test";
import { Prediction, widthOf } from "../../app/model/prediction.js";
import { RoundTrip } from "../../app/model/round-trip.js";

const ERASE = "\x7f";

/** A Prediction with a clock, and a line that is written with a bar for its cursor. */
class Scene {
  prediction = new Prediction();
  now = 0;

  constructor(text, options) {
    this.options = { cols: 40, inkBefore: 0, inkAfter: 0, editor: false, trip: 200, ...options };
    this.text = text;
  }

  get line() {
    const [before, after] = this.text.split("|");
    return { ...this.options, before, after, x: widthOf(before) % this.options.cols };
  }

  get guess() {
    return this.prediction.guess(this.now);
  }

  get drawn() {
    return this.guess?.typed ?? null;
  }

  type(keys) {
    for (const key of keys) this.prediction.type(key, this.line, this.now);
    return this;
  }

  show(...texts) {
    for (this.text of texts) this.prediction.see(this.line, this.now);
    return this;
  }

  wait(time = this.options.trip) {
    this.now += time;
    return this;
  }

  /** Types keys, each of which comes back after a round trip. */
  echo(keys) {
    for (const key of keys)
      this.type(key)
        .wait()
        .show(this.text.replace("|", `${key}|`));
    return this;
  }
}

test("keys are drawn once their line has echoed, until they are echoed themselves", () => {
  const scene = new Scene("$ |").echo("e").type("c");
  assert.equal(scene.drawn, null);
  scene.wait(100).type("ho").wait(100).show("$ ec|");
  assert.deepEqual(scene.guess, { from: 4, to: 7, typed: "ho", pushed: "" });
  assert.equal(scene.show("$ ech|").drawn, "o");
  assert.equal(scene.wait(100).show("$ echo|").drawn, null);
  assert.equal(scene.prediction.waiting, false);
  assert.equal(scene.wait(60_000).type(" ").drawn, " ");
  assert.equal(new Scene("$ |").echo("./").type("a").drawn, "a");
});

test("nothing is drawn on a fast link, even where the program is slow now and then", () => {
  const scene = new Scene("$ |", { trip: 5 }).echo("ec");
  assert.equal(scene.type("h").drawn, null);
  assert.equal(scene.wait(500).show("$ ech|").type("o").drawn, null);
});

test("a link between fast and slow stays what it was", () => {
  const trip = new RoundTrip();
  const after = (time) => {
    for (let i = 0; i < 10; i++) trip.add(time);
    return trip.slow;
  };
  assert.deepEqual([50, 70, 50, 30, 50].map(after), [false, true, true, false, false]);
});

test("a guess with no echo goes after a round trip, and takes later keys with it", () => {
  const scene = new Scene("> |").echo("ab").type("c");
  assert.equal(scene.wait(240).drawn, "c");
  assert.equal(scene.wait(10).drawn, null);
  assert.equal(scene.type("d").drawn, null);
  assert.equal(scene.wait(6000).type("e").drawn, null);
});

test("a guess goes as soon as the line does something else", () => {
  assert.equal(new Scene("> |").echo("ab").type("cd").show("> abC|").drawn, null);
});

test("each control key starts over, and leaves the keys before it in view", () => {
  for (const key of ["\r", "\x1b", "\t", "\x03", "\x1b[D", "\x1b[200~x\x1b[201~", "😀", "\u0301", "x".repeat(200)]) {
    const scene = new Scene("$ |").echo("ab").type(["c", key, "d"]);
    assert.equal(scene.drawn, "c");
    assert.equal(scene.wait(100).show("$ abc|").type("e").drawn, null);
  }
});

test("the echo of a command does not vouch for the password typed behind it", () => {
  const scene = new Scene("$ |").type("sudo\rsudoku").wait();
  for (const text of ["$ s|", "$ su|", "$ sud|", "$ sudo|", "|", "Key: |"]) assert.equal(scene.show(text).drawn, null);
});

test("a password is not drawn when the next line begins as it does", () => {
  const scene = new Scene("Key> |").type("echo123\r").wait(100).show("$ |").type("ec").wait(100);
  assert.equal(scene.show("$ e|", "$ ec|").drawn, null);
});

test("a mask is no echo", () => {
  for (const [mask, password] of [
    ["*", "***secret"],
    ["x", "xsecret"],
  ]) {
    const scene = new Scene("Key> |");
    for (const key of password) {
      assert.equal(scene.type(key).drawn, null);
      scene.wait().show(scene.text.replace("|", `${mask}|`));
    }
  }
});

test("text that is typed ahead vouches for nothing", () => {
  assert.equal(new Scene("|").echo("early").type("s").drawn, null);
  for (const message of ["Connecting... ", "Fetched 50% ", "==> Installing "]) {
    assert.equal(new Scene(`${message}|`).echo("early").type("s").drawn, null);
  }
  assert.equal(new Scene("> |").echo("early").show("> earlyKey: |").type("s").drawn, null);
  assert.equal(new Scene("Password for ann: |", { editor: true }).echo("early").type("s").drawn, null);
  assert.equal(new Scene("|", { editor: true }).echo("text").type("s").drawn, "s");
});

test("an editor that has left by the first echo vouches for nothing", () => {
  const scene = new Scene("|", { editor: true }).type("ea").wait();
  scene.options.editor = false;
  assert.equal(scene.show("e|", "ea|").type("s").drawn, null);
});

test("a prompt holds for the rest of its line", () => {
  for (const prompt of ["ann@box:~$ ", "box% ", ">>> "]) {
    const scene = new Scene(`${prompt}|`).echo("ca").type("\t").show(`${prompt}cat |`);
    assert.equal(scene.echo("fi").type("l").drawn, "l");
  }
});

test("moving over the same letters is no echo, but typing over a suggestion is", () => {
  const over = (options) => new Scene("he|llo", options).type("ll").wait().show("hel|lo", "hell|o").type("x").drawn;
  assert.equal(over({ editor: true }), null);
  assert.equal(over({ editor: true, inkAfter: 8 }), "x");
});

test("a key with no echo, as vim's i, is passed over", () => {
  const scene = new Scene("|", { editor: true }).type("ihel").wait().show("h|", "he|");
  assert.equal(scene.drawn, "l");
});

test("Backspace takes back what was typed, and never the prompt", () => {
  const scene = new Scene("$ |").echo("a世").type(`c${ERASE}`);
  assert.equal(scene.guess, null);
  assert.deepEqual(scene.type(`${ERASE}d`).guess, { from: 3, to: 6, typed: "d", pushed: "" });
  assert.deepEqual(scene.type(ERASE.repeat(4)).guess, { from: 2, to: 6, typed: "", pushed: "" });
});

test("text after the cursor moves along only where it has been seen to", () => {
  const inserting = new Scene("$ |tail end   12:00").echo("ab").type("c");
  assert.deepEqual(inserting.guess, { from: 4, to: 13, typed: "c", pushed: "tail end" });
  assert.equal(new Scene("$ |").echo("ab").show("$ ab|suggested").type("c").guess.pushed, "");
  const replacing = new Scene("$ |tail").type("abc").wait().show("$ a|ail", "$ ab|il");
  assert.deepEqual(replacing.guess, { from: 4, to: 6, typed: "c", pushed: "" });
});

test("guesses stop at the margin, and go on once the line has wrapped", () => {
  const scene = new Scene("$ |", { cols: 8 }).echo("abc").type(["d世ef"]);
  assert.equal(scene.drawn, "d");
  const wrapped = new Scene("$ |", { cols: 8 }).echo("abcd").type("efg");
  assert.equal(wrapped.drawn, "e");
  assert.deepEqual(wrapped.wait().show("$ abcdef|").guess, { from: 0, to: 2, typed: "g", pushed: "" });
});

test("a redraw that is seen half done only hides the guess", () => {
  const scene = new Scene("$ |").echo("ab").type("cd").wait();
  assert.equal(scene.show("$ |ab").drawn, null);
  assert.equal(scene.show("$ abc|").drawn, "d");
});

test("after a lost link the line has to echo again", () => {
  const scene = new Scene("$ |").echo("ab").type("c");
  scene.prediction.reset();
  assert.equal(scene.type("d").drawn, null);
});

test("output is of no interest after Enter, nor for long after keys with no echo", () => {
  assert.equal(new Scene("$ |").echo("yes").type("\r").prediction.waiting, false);
  assert.equal(new Scene("y|").type("q").wait(6000).show("y|").prediction.waiting, false);
});
