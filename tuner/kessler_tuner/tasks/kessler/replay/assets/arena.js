"use strict";

const KILLER = "#ff5252", AFTERMATH = 0.5; // s for which a blast or a death stays in the picture
const TARGET_RING = 4, RUNNER_UP_RING = 10; // px outside the body. They differ, as fragments lie on top of each other.

/** Draws a recorded game. The map's y axis points up, as in kesslergame. */
class Arena {
  constructor(canvas, game) {
    Object.assign(this, { canvas, game, zoom: 1, pen: canvas.getContext("2d") });
  }

  /** Where a track is in a frame, or null if it is not in it. Only asteroids wrap. */
  place(kind, id, frame) {
    const [first, end, x, y, vx, vy, size] = this.game[kind][id];
    if (frame < first || frame >= end) return null;
    const age = (frame - first) / this.game.frequency;
    const wrap = (value, side) => (kind === "asteroids" && age > 0 ? ((value % side) + side) % side : value);
    const [width, height] = this.game.size;
    return { id, x: wrap(x + vx * age, width), y: wrap(y + vy * age, height), vx, vy, age, radius: size * this.game.radii.size };
  }

  present(kind, frame) {
    return this.game[kind].map((_, id) => this.place(kind, id, frame)).filter(Boolean);
  }

  /** A decision's target or runner-up: an asteroid, or where a forecast fragment would be if it existed already. */
  body(named, decision, frame) {
    if (named === undefined) return null;
    if (!Array.isArray(named)) return this.place("asteroids", named, frame);
    const [x, y, vx, vy, size] = named, age = (frame - decision.frame) / this.game.frequency;
    return { x: x + vx * age, y: y + vy * age, radius: size * this.game.radii.size, forecast: true };
  }

  /** The scale and margins of the map in the canvas, in CSS pixels. Zoomed in, the view follows the ship. */
  fit(frame) {
    const { clientWidth, clientHeight } = this.canvas, { size: [width, height], ships, side } = this.game;
    const scale = this.zoom * Math.min(clientWidth / width, clientHeight / height);
    const [x, y] = ships.findLast((states, when) => when <= frame && states[side])?.[side] ?? [width / 2, height / 2];
    const margin = (room, length, at) => (length * scale <= room ? (room - length * scale) / 2 : clamp(room / 2 - at * scale, room - length * scale, 0));
    return { scale, left: margin(clientWidth, width, x), bottom: clientHeight - margin(clientHeight, height, y) };
  }

  /** What is under a point of the canvas, or within a finger's width of it. The runner-up's ring counts as part of it. */
  bodyAt(offsetX, offsetY, frame, decision) {
    const { scale, left, bottom } = this.fit(frame);
    const gap = (each) => Math.hypot(left + each.x * scale - offsetX, bottom - each.y * scale - offsetY);
    const ringed = [decision?.runnerUp, decision?.target].map((id) => ({ ...this.body(id, decision, frame), id }));
    if (Math.abs(gap(ringed[0]) - ringed[0].radius * scale - RUNNER_UP_RING) <= 4) return ringed[0].id;
    const near = [...ringed, ...this.present("asteroids", frame)].filter((each) => gap(each) < each.radius * scale + 14);
    return near.sort((a, b) => Math.round(gap(a) / 3) - Math.round(gap(b) / 3))[0]?.id ?? null;
  }

  circle({ x, y }, radius, stroke, fill, dashed = false, weight = 1.25) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.paint(stroke, fill, dashed, weight);
  }

  outline(points, stroke, fill, dashed = false, weight = 1.25) {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
    if (fill) this.pen.closePath();
    this.paint(stroke, fill, dashed, weight);
  }

  paint(stroke, fill, dashed, weight) {
    const { pen, pixel } = this;
    Object.assign(pen, { strokeStyle: stroke, fillStyle: fill, lineWidth: weight * pixel });
    pen.setLineDash(dashed ? [5 * pixel, 4 * pixel] : []);
    if (fill) pen.fill();
    pen.stroke();
  }

  draw(frame, decision, selected) {
    const { canvas, pen, game } = this, { scale, left, bottom } = this.fit(frame), ratio = devicePixelRatio;
    canvas.width = canvas.clientWidth * ratio;
    canvas.height = canvas.clientHeight * ratio;
    this.pixel = 1 / scale;
    pen.setTransform(scale * ratio, 0, 0, -scale * ratio, left * ratio, bottom * ratio);
    pen.rect(0, 0, ...game.size);
    this.paint("#2b3547", "#121a28");
    pen.clip();

    const own = game.ships[frame][game.side], ship = own && { x: own[0], y: own[1] };
    const zones = ship ? game.zones : [], colours = game.colours.zones;
    zones.forEach((radius, zone) => this.circle(ship, radius, colours[zone], colours[zone] + (zone ? "08" : "1c")));
    for (const each of this.present("asteroids", frame)) {
      const zone = zones.findIndex((radius) => Math.hypot(each.x - ship.x, each.y - ship.y) <= radius);
      const colour = colours.at(zone);
      this.circle(each, each.radius, colour, colour + (zone === 0 ? "b0" : "28"));
      this.outline([[each.x, each.y], [each.x + each.vx / 6, each.y + each.vy / 6]], `${colour}80`, null, false, 1);
    }
    this.drawMines(frame);
    for (const { x, y, vx, vy } of this.present("bullets", frame)) {
      this.outline([[x, y], [x - vx / 65, y - vy / 65]], "#fff", null, false, 2);
    }
    const [target, runnerUp] = [decision?.target, decision?.runnerUp].map((named) => ship && this.body(named, decision, frame));
    if (runnerUp) this.circle(runnerUp, runnerUp.radius + RUNNER_UP_RING * this.pixel, "#ffffffc0", null, runnerUp.forecast, 1);
    if (target) {
      this.outline([[ship.x, ship.y], [target.x, target.y]], "#ffffff90", null, true, 1);
      this.circle(target, target.radius + TARGET_RING * this.pixel, "#fff", null, target.forecast, 2.5);
    }
    const asked = selected !== null && this.body(selected, decision, frame);
    if (asked) {
      const { x, y } = asked, reach = asked.radius + 12 * this.pixel;
      this.outline([[-1, -1], [-1, 1], [1, 1], [1, -1]].map(([i, k]) => [x + i * reach, y + k * reach]), "#56b4e9", "#56b4e920", false, 2.5);
    }
    for (const death of game.deaths) this.drawKiller(death, frame);
    game.ships[frame].forEach((state, number) => state && this.drawShip(state, number));
  }

  label({ x, y }, text, colour, below) {
    const { pen, pixel } = this, [width, height] = this.game.size;
    pen.save();
    pen.font = "600 12px system-ui, sans-serif";
    const half = (pen.measureText(text).width / 2 + 2) * pixel, down = below + 13 * pixel;
    pen.translate(clamp(x, half, width - half), clamp(y - down, 4 * pixel, height - 14 * pixel));
    pen.scale(pixel, -pixel);
    Object.assign(pen, { textAlign: "center", fillStyle: colour, strokeStyle: "#080c14", lineWidth: 3, lineJoin: "round" }).setLineDash([]);
    pen.strokeText(text, 0, 0);
    pen.fillText(text, 0, 0);
    pen.restore();
  }

  /** In its owner's colour, with the time to its blast on the rim. Mines on one spot share a label. */
  drawMines(frame) {
    const { mines, mineOwners, frequency, radii } = this.game, spots = [];
    mines.forEach(([first, end, x, y, , , due], mine) => {
      const colour = this.game.colours.ships[mineOwners[mine]] ?? "#ffffff", since = (frame - due + 1) / frequency / AFTERMATH;
      if (frame >= end && end === due && since < 1) this.circle({ x, y }, radii.blast, colour, `rgba(255, 200, 120, ${0.55 * (1 - since)})`, false, 3);
      if (frame < first || frame >= end) return;
      this.circle({ x, y }, radii.blast, colour, `${colour}18`, true, 1.75);
      this.outline([[x - 11, y], [x, y + 11], [x + 11, y], [x, y - 11]], "#fff", colour);
      const spot = spots.find((each) => Math.hypot(each.x - x, each.y - y) < 30 * this.pixel) ?? spots[spots.push({ x, y, fuses: [] }) - 1];
      spot.fuses.push(((due - frame) / frequency).toFixed(1));
    });
    for (const spot of spots) this.label(spot, `${spot.fuses.length > 1 ? `${spot.fuses.length} mines: ` : ""}${spot.fuses.join(", ")} s`, "#fff", radii.blast - 17 * this.pixel);
  }

  /** Ringed from when it could be foreseen. Of two ships that crash, both are. */
  drawKiller({ frame: fatal, foreseen, cause, killer, ships }, frame) {
    const { game } = this, then = Math.min(frame, fatal);
    if (frame < foreseen || frame > fatal + AFTERMATH * game.frequency) return;
    const bodies = cause === "ship"
      ? ships.map((ship) => game.ships[then][ship]).map(([x, y]) => ({ x, y, radius: game.radii.ship }))
      : [this.place(cause === "asteroid" ? "asteroids" : "mines", killer, then)];
    for (const body of bodies.filter(Boolean)) {
      const radius = (cause.endsWith("mine") ? 11 : body.radius) + 8 * this.pixel;
      this.circle(body, radius, KILLER, frame < fatal ? null : `${KILLER}50`, frame < fatal, 2.5);
    }
  }

  drawShip([x, y, heading, , immune], number) {
    const { radii: { ship: radius }, colours, names } = this.game, colour = colours.ships[number];
    const corner = ([turn, reach]) => {
      const angle = ((heading + turn) * Math.PI) / 180;
      return [x + reach * radius * Math.cos(angle), y + reach * radius * Math.sin(angle)];
    };
    if (immune) this.circle({ x, y }, radius * 1.3, "#fff", `${colour}40`, true);
    this.outline([[0, 1], [138, 1], [180, 0.35], [222, 1]].map(corner), "#fff", colour, false, 1.5);
    // Odd ships are named above, so that two can be read when they meet.
    if (names.length > 1) this.label({ x, y }, names[number], `color-mix(in srgb, ${colour} 55%, #fff)`, number % 2 ? -radius - 18 * this.pixel : radius);
  }
}
