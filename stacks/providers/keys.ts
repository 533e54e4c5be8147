/** Ed25519, in OpenSSH's formats. */
export interface PlainKeyPair {
  publicKey: string;
  privateKey: string;
}

export async function newKeyPair(): Promise<PlainKeyPair> {
  const { utils } = (await import("ssh2")).default;
  for (;;) {
    const pair = utils.generateKeyPairSync("ed25519");
    // ssh2 drops a leading zero byte, which spoils one key in 256.
    if (utils.parseKey(pair.private) instanceof Error) continue;
    return { publicKey: pair.public, privateKey: pair.private };
  }
}
