// Starts the study, or says that the browser is too old. Any browser must be able to read this file.

(function () {
  function tell(phrase) {
    var page = document.getElementById("page");
    var notice = page.appendChild(document.createElement("p"));
    notice.className = "notice";
    notice.textContent = page.getAttribute("data-" + phrase);
  }

  // A browser that has these, which came last, also reads the modules' syntax and the style sheets.
  var needed = [
    "HTMLDialogElement.prototype.showModal", "Array.prototype.at", "Element.prototype.replaceChildren",
    "HTMLImageElement.prototype.decode", "AbortController", "PointerEvent", "fetch",
    "crypto.getRandomValues", "visualViewport", "CSS.supports",
  ];
  function present(path) {
    return path.split(".").reduce(function (owner, name) { return owner && owner[name]; }, window);
  }
  if (!needed.every(present) || !CSS.supports("translate", "1px")) return tell("old-browser");

  var script = document.createElement("script");
  script.type = "module";
  script.src = "/static/study/main.js";
  script.onerror = function () { tell("not-loaded"); };
  document.head.appendChild(script);
})();
