// The study's settings and wording, and who the link says the rater is.

export const setup = JSON.parse(document.getElementById("setup").textContent);

/** A phrase of the study's, with its {blanks} filled in. */
export const say = (name, values = {}) => setup.words[name].replace(/\{(\w+)\}/g, (_, blank) => values[blank]);
