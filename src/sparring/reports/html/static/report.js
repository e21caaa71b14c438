// With scripts on, a browser skims <noscript> as plain text, so a large report opens at once.
// A simulation is parsed when it is first unfolded. With scripts off, it is parsed as usual.
function unfold({ target }) {
  const deferred = target.querySelector(":scope > noscript");
  if (!deferred) return;
  deferred.nextElementSibling.remove();
  deferred.outerHTML = deferred.textContent;
}
document.addEventListener("toggle", unfold, true);
