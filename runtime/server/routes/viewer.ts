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

/** The same on every device, and what a browser needs to sign in, so anyone may have them. */
export function viewerRoutes(): Route[] {
  const files = JSON.parse(VIEWER_FILES) as Record<string, string>;
  return Object.entries(files).flatMap(([name, body]) =>
    (name === "vnc.html" ? ["/", `/${name}`] : [`/${name}`]).map((path) => ({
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
