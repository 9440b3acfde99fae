// Talks to the server. Its memory is bounded, so files stay here too and are sent again on request.

const sent = new Map(); // a photo's key or an image's reference -> how to send it again

async function request(path, body) {
  const options = body === undefined ? {} : { method: "POST", body };
  const attempt = () =>
    fetch(`api/${path}`, options).catch(() => {
      throw new Error("The studio does not answer. Is it still running?");
    });
  let response = await attempt();
  if (response.status === 410) {
    const mentioned = path + (typeof body === "string" ? body : "");
    for (const [name, again] of sent) if (mentioned.includes(name)) await again();
    response = await attempt();
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : "That failed; the terminal says why.");
}

async function send(path, file, nameField) {
  const facts = await (await request(path, file)).json();
  sent.set(facts[nameField], () => request(path, file));
  return facts;
}

export const json = async (path, body) => (await request(path, body)).json();
export const blob = async (path, body) => (await request(path, body)).blob();
export const bitmap = async (path, body) => createImageBitmap(await blob(path, body));
export const sendPhoto = (file) => send("photos", file, "key");
export const sendImage = (kind, file) => send(`images/${kind}`, file, "reference");
