// The model is plain mutable objects. Whoever changes one asks for the page to be drawn again.

const SOON = 100;

let draw = () => {};
let timer = 0;

/** @param {() => void} drawPage */
export function onRedraw(drawPage) {
  draw = drawPage;
}

export function redraw() {
  draw();
}

/** For changes that come in streams. */
export function redrawSoon() {
  if (timer) return;
  timer = setTimeout(() => {
    timer = 0;
    draw();
  }, SOON);
}
