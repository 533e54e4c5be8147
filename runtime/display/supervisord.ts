import { join } from "shlex";
import type { Service } from "./services.ts";

/** A service that ends sooner has failed to start, and each such failure adds a second of pause. */
const STEADY_SECONDS = 60;

/** supervisord starts everything at once, so a service waits here, for up to 30 s, for a socket. */
const AFTER_SOCKET =
  'for _ in $(seq 600) ; do [ -S "$0" ] && exec "$@" ; sleep 0.05 ; done ; echo "$0 did not appear" ; exit 1';

function commandOf({ command, after }: Service): string {
  const sockets = after.flatMap(({ socket }) => (socket ? [socket] : []));
  const words = [...sockets.flatMap((socket) => ["sh", "-c", AFTER_SOCKET, socket]), ...command];
  if (words.some((word) => /[\n\r]/.test(word))) throw new Error("A command has a line break.");
  // In the file, % starts a variable, and ; or # after a space starts a comment.
  return join(words)
    .replaceAll("%", "%%")
    .replace(/(\s)(?=[;#])/g, "$1''");
}

function section(name: string, entries: Record<string, string | number | boolean>): string {
  const lines = Object.entries(entries).map(([key, value]) => `${key}=${String(value)}`);
  return [`[${name}]`, ...lines, ""].join("\n");
}

/** Everything logs to the container's output, and there is no control socket. */
export function renderSupervisord(services: Service[]): string {
  const programs = services.map((service, index) =>
    section(`program:${service.name}`, {
      command: commandOf(service),
      // They stop in reverse, each before the next is asked.
      priority: index,
      autorestart: true,
      startsecs: STEADY_SECONDS,
      startretries: 1_000_000,
      stopwaitsecs: service.stopSeconds,
      killasgroup: true,
      redirect_stderr: true,
      stdout_logfile: "/dev/fd/1",
      stdout_logfile_maxbytes: 0,
    }),
  );
  const own = { nodaemon: true, logfile: "/dev/null", logfile_maxbytes: 0, pidfile: "/dev/null" };
  return [section("supervisord", own), ...programs].join("\n");
}
