// Each kind of step and light: its name, its first values and its sliders.

const share = (field, label) => ({ field, label, min: 0, max: 1, step: 0.01, percent: true });
const degrees = (field, label, min, max) => ({ field, label, min, max, step: 1, unit: "°" });
const strength = { field: "strength", label: "Strength", min: 0, max: 3, step: 0.01 };
const amount = (name, first, hint) => ({
  name,
  hint,
  first: { amount: first },
  sliders: [share("amount", "Amount")],
});

const lamp = [strength, share("softness", "Softness"), share("gloss", "Gloss")];
const placed = [...lamp, { ...share("distance", "Distance"), min: 0.02 }];
const shine = { strength: 0.7, softness: 0.3, gloss: 0 };

export const WARMTH = { field: "kelvin", label: "Kelvin", min: 1800, max: 12000, step: 100 };
export const SKY = [strength, degrees("rotation", "Rotation", -180, 180), share("gloss", "Gloss")];

export const LIGHTS = {
  directional: { name: "Distant", first: { ...shine, direction: [-0.6, 0.5, 0.62] }, sliders: lamp },
  point: { name: "Lamp", first: { ...shine, position: [0.6, 0.4], distance: 0.3 }, sliders: placed },
  spot: {
    name: "Spot",
    first: { ...shine, position: [0.3, 0.2], target: [0.55, 0.6], distance: 0.4, cone: 40 },
    sliders: [...placed, degrees("cone", "Cone", 5, 120)],
  },
};

export const KINDS = {
  recolor: {
    name: "Paint",
    needs: ["mask"],
    first: { color: "#8fa58c", grain: 0 },
    sliders: [share("grain", "Keep grain")],
  },
  retexture: {
    name: "Texture",
    needs: ["mask", "texture"],
    picture: "texture",
    first: { size: 0.25, angle: 0, gloss: 0 },
    sliders: [
      { ...share("size", "Tile size"), min: 0.02, max: 1.5 },
      degrees("angle", "Angle", -90, 90),
      share("gloss", "Keep sheen"),
    ],
  },
  insert: {
    name: "Poster",
    needs: ["image", "corners"],
    picture: "image",
    mask: "occluder",
    hint: "Drag the corners. Select or brush whatever stands in front of it.",
    first: { opacity: 1 },
    sliders: [share("opacity", "Opacity")],
  },
  relight: {
    name: "Light",
    first: { original: 0.6, lights: [{ type: "directional", ...LIGHTS.directional.first }] },
    sliders: [{ ...share("original", "Old light"), max: 1.5 }],
  },
  exposure: {
    name: "Exposure",
    hint: "Going down brings clipped areas back.",
    first: { stops: -0.5 },
    sliders: [{ field: "stops", label: "Stops", min: -4, max: 4, step: 0.05 }],
  },
  lift_shadows: amount("Shadows", 0.5, "Lifts what lies in shade, not what is dark in colour."),
  reduce_highlights: amount("Highlights", 0.5, "Reduces gloss and the brightest light."),
  neutralize: amount("Neutralise", 1, "Takes the colour out of the light, pixel by pixel."),
  unlight: amount("Unlight", 1, "Removes the lighting, leaving the surfaces’ own colours."),
};

export const maskField = (step) => KINDS[step.type].mask ?? "mask";
