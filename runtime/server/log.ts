export type Log = (message: string, fields?: object) => void;

/** One JSON object to a line. `common` goes into each. */
export function jsonLog(common: object): Log {
  return (message, fields) =>
    console.log(JSON.stringify({ time: new Date().toISOString(), ...common, message, ...fields }));
}

export const textLog: Log = (message) => console.log(`${new Date().toISOString()} ${message}`);
