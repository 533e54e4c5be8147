// A Freestyle VM resumes its snapshot's memory, so what a first boot would do is done here.
import { randomBytes } from "node:crypto";
import { LOGIN_USER } from "../cloud-init.ts";

/** Runs as root. */
export interface Step {
  /** Completes "The VM could not …". */
  what: string;
  words: string[];
  /** The way in for all that is secret. */
  stdin?: string | Buffer;
}

export interface Keys {
  loginKey: string;
  hostKey: { publicKey: string; privateKey: string };
}

const HOST_KEY = "/etc/ssh/ssh_host_ed25519_key";
const SSH_FOLDER = `/home/${LOGIN_USER}/.ssh`;

const shell = (script: string, ...args: string[]): string[] => ["sh", "-c", script, "sh", ...args];

function write(path: string, mode: string, text: string): Step {
  const words = shell('umask 077 && cat > "$1" && chmod "$2" "$1"', path, mode);
  return { what: `write ${path}`, words, stdin: `${text.trimEnd()}\n` };
}

/** The keys come from outside: until a reseed, every VM of a snapshot draws the same random bytes. */
export function renewalSteps({ loginKey, hostKey }: Keys): Step[] {
  const addUser = 'id "$1" || useradd --create-home --shell /bin/bash --password "*" "$1"';
  // A base has no droidkiln yet, and its kernel takes the bytes in at its next reseed.
  const renew = "if command -v droidkiln-vm; then droidkiln-vm renew; else cat > /dev/urandom; fi";
  return [
    { what: "add the login user", words: shell(addUser, LOGIN_USER) },
    write(`/etc/sudoers.d/${LOGIN_USER}`, "440", `${LOGIN_USER} ALL=(ALL) NOPASSWD:ALL`),
    { what: `make ${SSH_FOLDER}`, words: ["install", "-d", "-m700", SSH_FOLDER] },
    write(`${SSH_FOLDER}/authorized_keys`, "600", loginKey),
    { what: `hand over ${SSH_FOLDER}`, words: ["chown", "-R", `${LOGIN_USER}:`, SSH_FOLDER] },

    { what: "remove its host keys", words: shell("rm -f /etc/ssh/ssh_host_*") },
    write(HOST_KEY, "600", hostKey.privateKey),
    write(`${HOST_KEY}.pub`, "644", hostKey.publicKey),

    // Reseeds, makes a machine id, and starts android-desktop.target.
    { what: "renew its identity", words: shell(renew), stdin: randomBytes(64) },
    { what: "restart sshd", words: ["systemctl", "restart", "ssh.service"] },
  ];
}
