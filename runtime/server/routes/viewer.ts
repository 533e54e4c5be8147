import { extname } from "node:path";
import type { Route } from "../route.ts";

/** JSON of the viewer's files by name, which scripts/bundle.ts puts here. */
declare const VIEWER_FILES: string;

const types: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

const policy = [
  ...["default-src 'none'", "script-src 'self'", "style-src 'self'", "connect-src 'self'"],
  // noVNC draws JPEG tiles and cursors from data URLs.
  "img-src 'self' data:",
  ...["base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"],
  "require-trusted-types-for 'script'",
].join("; ");

export const viewerRoutes = (): Route[] => pageRoutes(VIEWER_FILES);

/** The same everywhere, and what a browser needs to sign in, so anyone may have them. */
export function pageRoutes(filesAsJson: string): Route[] {
  const files = JSON.parse(filesAsJson) as Record<string, string>;
  return Object.entries(files).flatMap(([name, body]) =>
    (name.endsWith(".html") ? ["/", `/${name}`] : [`/${name}`]).map((path) => ({
      method: "GET",
      path,
      needs: "anyone",
      handle: () => ({
        type: `${types[extname(name)] ?? "text/plain"}; charset=utf-8`,
        body,
        headers: { "content-security-policy": policy },
      }),
    })),
  );
}
