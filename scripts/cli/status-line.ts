const PLAIN_REPEAT_MS = 15_000;

/** Progress on stderr: one line that is redrawn on a terminal, and plain lines in CI or a pipe. */
export class StatusLine {
  readonly #redraws = process.stderr.isTTY && !process.env.CI && process.env.TERM !== "dumb";
  #last = { shape: "", time: 0 };

  /** Shows a passing state. In a plain log, a line that differs only in its figures is repeated rarely. */
  update(line: string): void {
    if (this.#redraws) {
      this.clear();
      process.stderr.write(line.slice(0, process.stderr.columns - 1));
      return;
    }
    const shape = line.replace(/\[[#-]+\].*|\b\d[\d.]* (s|min)\b ?/g, "");
    if (shape === this.#last.shape && Date.now() - this.#last.time < PLAIN_REPEAT_MS) return;
    this.#last = { shape, time: Date.now() };
    console.error(line);
  }

  /** Prints a line that stays. */
  keep(line: string): void {
    this.clear();
    console.error(line);
  }

  clear(): void {
    if (this.#redraws) process.stderr.write("\r\x1b[K");
  }
}
