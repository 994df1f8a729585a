// The rows of one file's timeline, under its filter.

import { useMemo } from "preact/hooks";
import { useAnswer } from "../hooks/useAnswer";
import type { FileIndex } from "../protocol";
import { profileOf } from "../state/query";
import { useSession } from "../state/session";
import { layOut, type Layout } from "./rows";

export function useLayout(file: FileIndex): Layout {
  const { engine, description, view } = useSession();
  const profile = profileOf(description, file);
  const { threads, trackFilter, showQuiet, toggled, hidden, pinned } = view.sides[file];
  const filter = trackFilter.trim();
  const { answer, request } = useAnswer(engine, "match_threads", filter ? { file, filter } : null);
  return useMemo(
    () =>
      layOut(
        profile,
        { threads, showQuiet, toggled, hidden, pinned },
        answer && request ? { text: request.filter, threads: answer.threads } : null,
      ),
    [profile, threads, showQuiet, toggled, hidden, pinned, answer, request],
  );
}
