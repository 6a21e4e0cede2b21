// Turns each picture of an effect into the effect itself, once it comes near the screen.

/** @param {HTMLElement} figure */
function bringToLife(figure) {
  const script = Object.assign(document.createElement("script"), { src: figure.dataset.script });
  script.onload = () => {
    const element = document.createElement("motes-effect");
    element.setAttribute("name", figure.dataset.effect ?? "");
    for (const flag of ["controls", "repeat"]) element.toggleAttribute(flag);
    figure.append(element);
  };
  document.head.append(script);
}

const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (!isIntersecting) continue;
      observer.unobserve(target);
      bringToLife(/** @type {HTMLElement} */ (target));
    }
  },
  { rootMargin: "300px" },
);
for (const figure of document.querySelectorAll("[data-effect]")) observer.observe(figure);
