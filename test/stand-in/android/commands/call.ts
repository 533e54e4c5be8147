import type { System } from "../system/system.ts";

/** One run of a command in the guest. */
export interface Call {
  args: Arguments;
  uid: number;
  cwd: string;
  /** Settles when the caller has gone. */
  closed: Promise<unknown>;
  write(bytes: string | Buffer): void;
  print(...lines: string[]): void;
  /** Yields `count` bytes of standard input, or fewer if it ends first. */
  read(count: number): AsyncIterable<Buffer>;
  /** Sends further output to a file, opened as the caller. Returns errno, which is 0 on success. */
  redirect(path: string): Promise<number>;
  /** Writes a file as the caller. False if it cannot be opened. */
  save(path: string, bytes: string | Buffer): Promise<boolean>;
  /** Catches SIGINT and SIGHUP from now on, and waits a moment for one. */
  interrupted(): Promise<boolean>;
}

export type Command = (call: Call, system: System) => void | Promise<void>;

/** Ends a command with a status, and a message on standard error. */
export class Exit extends Error {
  constructor(
    readonly status: number,
    message = "",
  ) {
    super(message);
  }
}

/** A Java exception out of a service's shell command. */
export class Thrown extends Error {
  constructor(message: string, type = "IllegalArgumentException") {
    super(`java.lang.${type}: ${message}`);
  }
}

/** For what Android has and the stand-in lacks, so that nobody takes it for Android's answer. */
export const notImitated = (what: string): Exit =>
  new Exit(99, `stand-in: ${what} is not imitated`);

/** Reads a command line the way android.os.ShellCommand does. */
export class Arguments {
  private previous = "";

  constructor(readonly rest: string[]) {}

  next(): string | undefined {
    const word = this.rest.shift();
    this.previous = word ?? this.previous;
    return word;
  }

  required(): string {
    const word = this.next();
    if (word === undefined) throw new Thrown(`Argument expected after "${this.previous}"`);
    return word;
  }

  /** Takes the leading options. Those in `valued` take a word; an unknown one is refused. */
  options(
    flags: string[],
    valued: string[] = [],
    refuse = (option: string): Error => new Thrown(`Unknown option ${option}`),
  ): Map<string, string> {
    const found = new Map<string, string>();
    while (/^-./.test(this.rest[0] ?? "")) {
      const option = this.required();
      if (option === "--") break;
      if (valued.includes(option)) found.set(option, this.required());
      else if (flags.includes(option)) found.set(option, "");
      else throw refuse(option);
    }
    return found;
  }
}

/** A service's shell command: its first word picks one of `verbs`. */
export function withVerbs(verbs: Record<string, Command>): Command {
  return async (call, system) => {
    const verb = call.args.next() ?? "help";
    const command = Object.hasOwn(verbs, verb) ? verbs[verb] : undefined;
    if (!command) {
      call.print(`Unknown command: ${verb}`);
      throw new Exit(255);
    }
    try {
      await command(call, system);
    } catch (error) {
      if (!(error instanceof Thrown)) throw error;
      const during = system.api >= 30 ? ` '${verb}'` : "";
      throw new Exit(255, `\nException occurred while executing${during}:\n${error.message}`);
    }
  };
}
