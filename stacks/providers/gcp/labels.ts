const allowed = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[^a-z\d_-]/g, "-")
    .slice(0, 63);

/** Compute Engine refuses capitals, dots and long values. */
export function gcpLabels(labels: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [key, allowed(value)]));
}
