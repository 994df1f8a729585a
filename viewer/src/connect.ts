// Finds the engine: inside an exported page, or else at the server that sent this one.

import { readEmbedded } from "./embedded";
import {
  encodeRequest,
  type AnswerOf,
  type Endpoint,
  type FileIndex,
  type Refusal,
  type RequestOf,
  type Transport,
} from "./protocol";
import { wasmTransport } from "./wasm";

/** Its promises reject with an Error whose message is for the user. */
export interface Engine {
  ask<E extends Endpoint>(endpoint: E, request: RequestOf<E>): Promise<AnswerOf<E>>;
  /** An exported page of a file, which opens on `view`, a URL's fragment. */
  exportPage: (file: FileIndex, view: string) => Promise<Blob>;
}

function stopped(): never {
  throw new Error("tokay has stopped. Run `tokay view` again, and open the URL that it prints.");
}

function post(path: string, body: string): Promise<Response> {
  return fetch(`api/${path}`, { method: "POST", body }).catch(stopped);
}

const httpTransport: Transport = async (endpoint, body) => {
  const response = await post(endpoint, body);
  return { status: response.status, json: await response.text().catch(stopped) };
};

async function fetchPage(file: FileIndex, view: string): Promise<Blob> {
  const response = await post("export", new URLSearchParams({ file: `${file}`, view }).toString());
  if (!response.ok) throw new Error(((await response.json()) as Refusal).error);
  return response.blob();
}

export async function connect(): Promise<Engine> {
  const embedded = await readEmbedded();
  const send = embedded ? await wasmTransport(embedded.code, embedded.recording) : httpTransport;
  // Only this is kept, so that the unpacked bytes can be freed.
  const withView = embedded?.withView;
  return {
    exportPage: withView ? (_, view) => Promise.resolve(withView(view)) : fetchPage,
    async ask<E extends Endpoint>(endpoint: E, request: RequestOf<E>) {
      const { status, json } = await send(endpoint, encodeRequest<E>(request));
      const answer: unknown = JSON.parse(json);
      if (status >= 400) throw new Error((answer as Refusal).error);
      return answer as AnswerOf<E>;
    },
  };
}
