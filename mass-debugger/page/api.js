// The client of the API.

/** The server answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {Record<string, string | number | undefined>} Query */

/** @param {string} path @param {Query} query @param {RequestInit} [options] */
async function request(path, query, options) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const response = await fetch(`api/${path}${given.length ? `?${search}` : ''}`, options);
  if (!response.ok) {
    const body = await response.json().catch(() => ({ error: response.statusText }));
    throw new Refusal(response.status, body.error);
  }
  return response;
}

/** @param {string} path @param {Query} [query] @returns {Promise<any>} */
export async function get(path, query = {}) {
  return (await request(path, query)).json();
}

/** Every page of a list. @param {string} path @returns {Promise<any[]>} */
export async function getAll(path) {
  const items = [];
  for (;;) {
    /** @type {Page<unknown>} */
    const page = await get(path, { offset: items.length, limit: 1000 });
    items.push(...page.items);
    if (items.length >= page.total || page.items.length === 0) return items;
  }
}

/** Gives `null` for what does not exist. @template T @param {Promise<T>} answer */
export async function unlessMissing(answer) {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return null;
    throw error;
  }
}

/** @param {string} path @param {object} [body] @returns {Promise<Status>} */
export async function post(path, body = {}) {
  const headers = { 'Content-Type': 'application/json' };
  return (await request(path, {}, { method: 'POST', headers, body: JSON.stringify(body) })).json();
}

/** @param {Query} measured @returns {Promise<Places>} */
export async function getPlaces(measured) {
  const buffer = await (await request('world', measured)).arrayBuffer();
  const start = 4 + new DataView(buffer).getUint32(0, true);
  /** @type {PlacesHeader} */
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, start - 4)));
  return {
    ...header,
    handles: new Uint32Array(buffer, start, 2 * header.count),
    points: new Float32Array(buffer, start + 8 * header.count, 2 * header.count),
    values: new Float32Array(buffer, start + 16 * header.count),
  };
}
