"use strict";

const byId = (id) => document.getElementById(id);
const styleColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const clamp = (x, low, high) => Math.min(high, Math.max(low, x));

/** To some significant digits, but with every whole digit and a true minus sign. */
function format(value, digits = 3) {
  if (value === null || Number.isNaN(value)) return "none";
  const whole = Math.abs(value) >= 10 ** (digits - 1);
  const rounded = Math.abs(value) < 1e-9 ? 0 : whole ? Math.round(value) : Number(value.toPrecision(digits));
  return String(rounded).replace("-", "−");
}

/** Children that are strings become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Fills the bars of a table of rules. With no strengths, it empties them. */
function showFiring(table, strengths, shares) {
  [...table.tBodies[0].rows].forEach((row, rule) => {
    const [strength, share] = row.querySelectorAll(".bar");
    row.classList.toggle("idle", !strengths?.[rule]);
    strength.style.setProperty("--part", strengths?.[rule] ?? 0);
    share.style.setProperty("--part", shares?.[rule] ?? 0);
    strength.textContent = strengths ? strengths[rule].toFixed(2) : "";
    share.textContent = strengths ? `${Math.round(100 * shares[rule])}%` : "";
  });
}
