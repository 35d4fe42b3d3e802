// Sends the ratings form to the API's imports route, since no page's address takes a large upload.

const form = document.getElementById("import");

function refuse(cause) {
  Object.assign(document.getElementById("refusal"), { textContent: cause, hidden: false });
}

/** The API gives one `detail`, or a list of faults for each field. */
function causeOf({ response, status }) {
  const label = (name) => form.querySelector(`label[for="id_${name}"]`)?.textContent.replace(/:$/, "") ?? name;
  const faults = Object.entries(response ?? {}).map(([name, causes]) => `${label(name)}: ${[causes].flat().join(" ")}`);
  return response?.detail ?? (faults.join(" ") || `The upload failed (error ${status}).`);
}

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  const [body, limit] = [new FormData(form), Number(form.dataset.limit)];
  const large = [...body.values()].find((value) => value.size > limit);
  if (large) return refuse(`${large.name} is over the limit of ${limit / 1e6} MB. Save counts in place of single votes.`);
  if (!body.get("manifest").name) body.delete("manifest");
  const [bar, button] = [form.querySelector("progress"), form.querySelector("button.primary")];
  // fetch cannot report how much has been sent.
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { max: total, value: loaded });
  request.onloadend = () => {
    if (request.status === 202) return location.assign(location.pathname);
    [bar.hidden, button.disabled] = [true, false];
    refuse(request.status ? causeOf(request) : "The connection failed. Try again.");
  };
  request.open("POST", form.dataset.route.replace("/0/", `/${body.get("pool")}/`));
  request.responseType = "json";
  [bar.hidden, button.disabled] = [false, true];
  request.send(body);
});
