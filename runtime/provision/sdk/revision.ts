/** Revisions read `9`, `37.1.11` or `36.0.0-rc5`. */
export function splitRevision(revision: string): { numbers: number[]; preview?: number } {
  const [release = "", preview] = revision.split("-rc");
  return {
    numbers: release.split(".").map(Number),
    preview: preview ? Number(preview) : undefined,
  };
}

/** A missing part counts as 0, and a preview comes before its release. */
export function compareRevisions(a: string, b: string): number {
  const [left, right] = [splitRevision(a), splitRevision(b)];
  const differences = [0, 1, 2].map((i) => (left.numbers[i] ?? 0) - (right.numbers[i] ?? 0));
  const release = Number.MAX_SAFE_INTEGER;
  return differences.find(Boolean) ?? (left.preview ?? release) - (right.preview ?? release);
}

/** The pin `37.1` matches 37.1.11, and `9.0.0` matches 9. */
export function matchesPin(revision: string, pin: string): boolean {
  if (!/^\d+(\.\d+){0,2}(-rc\d+)?$/.test(pin)) return false;
  return revision.startsWith(`${pin}.`) || compareRevisions(revision, pin) === 0;
}
