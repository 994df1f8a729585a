// What an exported page carries: the engine, the profile and a view. src/server/export_html.c
// writes it.

const VIEW_NAME = "tokay-view";
/** Far above any real recording. Without a limit, a small page could unpack to gigabytes. */
const FREE_MIB = 256;
const MOST_RATIO = 100;
/** A browser unpacks all of each piece that it is given, so the limit is checked between small ones. */
const PIECE_BYTES = 1 << 14;

export interface Embedded {
  code: ArrayBuffer;
  recording: ArrayBuffer;
  /** This page again, with another first view. */
  withView: (fragment: string) => Blob;
}

/** The view that the page was saved with, as a URL's fragment; "" if none. */
export function embeddedView(): string {
  return document.querySelector<HTMLMetaElement>(`meta[name="${VIEW_NAME}"]`)?.content ?? "";
}

/** The element holds gzipped bytes in base64. It is removed, to give its memory back. */
async function unpack(element: Element): Promise<ArrayBuffer> {
  const text = atob(element.textContent ?? "");
  element.remove();
  const limit = FREE_MIB * 2 ** 20 + MOST_RATIO * text.length;
  let [read, size] = [0, 0];
  const packed = new ReadableStream<BufferSource>({
    pull(controller) {
      const piece = new Uint8Array(Math.min(PIECE_BYTES, text.length - read));
      for (let i = 0; i < piece.length; i++) piece[i] = text.charCodeAt(read++);
      if (piece.length > 0) controller.enqueue(piece);
      else controller.close();
    },
  });
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size <= limit) controller.enqueue(chunk);
      else controller.terminate();
    },
  });
  const stream = packed.pipeThrough(new DecompressionStream("gzip")).pipeThrough(bounded);
  const bytes = await new Response(stream).arrayBuffer().catch(() => {
    throw new Error("This page is damaged or cut short. Export it again.");
  });
  if (size > limit) {
    throw new Error(
      `The profile in this page unpacks to more than the limit of ${FREE_MIB} MiB plus ${MOST_RATIO} times its compressed size.`,
    );
  }
  return bytes;
}

/** Null unless this is an exported page. */
export async function readEmbedded(): Promise<Embedded | null> {
  const code = document.getElementById("tokay-engine");
  const recording = document.getElementById("tokay-recording");
  if (!code || !recording) return null;
  const textOf = (selector: string) =>
    new Blob([...document.querySelectorAll(selector)].map((element) => element.outerHTML));
  const [head, scripts] = [textOf(`head > :not([name="${VIEW_NAME}"])`), textOf("body > script")];
  const withView = (content: string) => {
    const view = Object.assign(document.createElement("meta"), { name: VIEW_NAME, content });
    const start = '<!doctype html>\n<html lang="en">\n';
    return new Blob([start, head, view.outerHTML, '<div id="app"></div>', scripts, "</html>\n"]);
  };
  return { code: await unpack(code), recording: await unpack(recording), withView };
}
