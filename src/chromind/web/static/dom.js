// Building pages from text that stays text.

export const byId = (id) => document.getElementById(id);

/** An element. `h("p.muted", {title}, "text")` has a class, a property and a child. */
export function h(spec, ...parts) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const part of parts.flat()) {
    if (part?.constructor === Object) Object.assign(element, part);
    else if (part || part === 0) element.append(part);
  }
  return element;
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const nextEvent = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

/** Open a dialog, and give the value of the button that closes it. */
export async function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  await nextEvent(dialog, "close");
  return dialog.returnValue;
}
