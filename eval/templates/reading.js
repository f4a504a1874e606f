// A key answers the question in focus and moves to the next. The form also works without this script.
const stops = [...document.querySelectorAll("#vote fieldset, #vote button")];

function focusOn(place) {
  const stop = stops[Math.max(place, 0)];
  (stop?.querySelector(":checked") ?? stop?.querySelector("input") ?? stop)?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.toLowerCase();
  let place = stops.findIndex((stop) => stop.contains(document.activeElement));
  if (place < 0) place = stops.findIndex((stop) => !stop.querySelector(":checked"));
  const answer = [...(stops[place]?.querySelectorAll("input") ?? [])].find((input) => input.dataset.key === key);
  if (answer) {
    answer.checked = true;
    focusOn(place + 1);
  } else if (key === "backspace") {
    focusOn(place - 1);
  } else if (key === "p") {
    document.getElementById("previous")?.click();
  } else {
    return;
  }
  event.preventDefault();
});

focusOn(0);
