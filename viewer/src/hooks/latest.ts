// One question at a time. The engine answers in turn, so a queue would only make it fall behind.

export interface Outcome<T> {
  key: string;
  value?: T;
  error?: string;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Of the keys wanted while a question is out, only the last is asked. Answers come in order, so a
 * drag shows its progress; but one that was overtaken by `want(null)`, or failed late, is dropped.
 */
export class LatestOnly<T> {
  private wanted: string | null = null;
  private asking = false;
  private cancelled = false;

  constructor(
    private readonly ask: (key: string) => Promise<T>,
    private readonly deliver: (outcome: Outcome<T>) => void,
  ) {}

  want(key: string | null): void {
    this.wanted = key;
    if (key === null) this.cancelled = true;
    else if (!this.asking) void this.run(key);
  }

  private async run(key: string): Promise<void> {
    this.asking = true;
    this.cancelled = false;
    const outcome: Outcome<T> = await this.ask(key).then(
      (value) => ({ key, value }),
      (error: unknown) => ({ key, error: messageOf(error) }),
    );
    this.asking = false;
    const current = key === this.wanted;
    if (current || (!this.cancelled && outcome.error === undefined)) this.deliver(outcome);
    if (!current && this.wanted !== null) void this.run(this.wanted);
  }
}
