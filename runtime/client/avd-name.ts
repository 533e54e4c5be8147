/** Opens the name of an emulator that droidkiln did not start. No name of its own has a colon. */
export const AVD_PREFIX = "avd:";

/** The first emulator on a host takes this console port. */
export const FIRST_AVD = `${AVD_PREFIX}5554`;
