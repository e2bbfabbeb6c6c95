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

/** Gives this page its own choice of shapes. */
const PAGE = Math.random().toString(36).slice(2);

export const connection = {
  /** The run of the program that the page shows. No other one answers it. @type {string | null} */
  run: null,
  /** Since when a request has been waiting, with no answer to any. @type {number | null} */
  silentSince: null,
  /** Whether the last request found nobody listening. */
  isLost: false,
};
let waiting = 0;

/** @param {ArrayBuffer | Uint8Array} bytes */
const json = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** @param {string} path @param {Query} query @param {object} [body] Makes it a POST. */
async function request(path, query, body) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const headers = { 'Mass-Page': PAGE, ...connection.run && { 'Mass-Run': connection.run } };
  const options = body ? { method: 'POST', headers: { ...headers, 'Content-Type': 'application/json' }, body: JSON.stringify(body) } : { headers };
  let response, bytes;
  waiting++;
  connection.silentSince ??= performance.now();
  try {
    response = await fetch(`api/${path}${given.length ? `?${search}` : ''}`, options);
    bytes = await response.arrayBuffer();
  } finally {
    waiting--;
    connection.isLost = !bytes;
  }
  if (response.status !== 503) connection.silentSince = waiting > 0 ? performance.now() : null;
  connection.run ??= response.headers.get('Mass-Run');
  if (response.status === 412) {
    // Only a reload surely drops all that the page holds. Nothing is to go on meanwhile.
    location.reload();
    await new Promise(() => {});
  }
  if (!response.ok) throw new Refusal(response.status, bytes.byteLength > 0 ? json(bytes).error : response.statusText);
  return bytes;
}

/** @param {string} path @param {Query} [query] @returns {Promise<any>} */
export async function get(path, query = {}) {
  return json(await request(path, query));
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
  return json(await request(path, {}, body));
}

/** @param {Query} measured @returns {Promise<Places>} */
export async function getPlaces(measured) {
  const buffer = await request('world', { ...measured, heights: 'true' });
  const start = 4 + new DataView(buffer).getUint32(0, true);
  /** @type {PlacesHeader} */
  const header = json(new Uint8Array(buffer, 4, start - 4));
  const values = new Float32Array(buffer, start + 16 * header.count, measured.field ? header.count : 0);
  return {
    ...header,
    handles: new Uint32Array(buffer, start, 2 * header.count),
    points: new Float32Array(buffer, start + 8 * header.count, 2 * header.count),
    values,
    heights: new Float32Array(buffer, values.byteOffset + values.byteLength),
  };
}
