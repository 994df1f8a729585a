// Finds the engine: inside an exported page, or else at the server that sent this one.

import {
  encodeRequest,
  type AnswerOf,
  type Endpoint,
  type Refusal,
  type RequestOf,
  type Transport,
} from "./protocol";
import { embeddedTransport } from "./wasm";

export interface Engine {
  /** Rejects with an Error whose message is for the user. */
  ask<E extends Endpoint>(endpoint: E, request: RequestOf<E>): Promise<AnswerOf<E>>;
}

const httpTransport: Transport = async (endpoint, body) => {
  try {
    const response = await fetch(`api/${endpoint}`, { method: "POST", body });
    return { status: response.status, json: await response.text() };
  } catch {
    throw new Error("tokay has stopped. Run `tokay view` again, and open the URL that it prints.");
  }
};

export async function connect(): Promise<Engine> {
  const send = (await embeddedTransport()) ?? httpTransport;
  return {
    async ask<E extends Endpoint>(endpoint: E, request: RequestOf<E>) {
      const { status, json } = await send(endpoint, encodeRequest<E>(request));
      const answer: unknown = JSON.parse(json);
      if (status >= 400) throw new Error((answer as Refusal).error);
      return answer as AnswerOf<E>;
    },
  };
}
