/** A proxy's URL may hold a password. */
const SECRET = /^(DROIDKILN|PULUMI)_|_proxy$|TOKEN|SECRET|PASS(WORD|PHRASE)|CREDENTIAL|_KEY(_|$)/i;

/** An engine lives long, handles whatever its guest sends, and writes crash dumps. It needs no secret. */
export function engineEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !SECRET.test(name)));
}
