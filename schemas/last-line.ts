/** Where a program of ours gives its result. Before it come progress, and whatever a login shell prints. */
export function lastLineOf(output: string): string {
  return output.trim().split("\n").at(-1) ?? "";
}
