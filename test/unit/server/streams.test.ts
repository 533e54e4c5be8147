import { createPublicKey, publicDecrypt, randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { generateAdbKey } from "../../../runtime/android/adb-key.ts";
import { findPeerSocket, objectionTo } from "../../../runtime/devices/local-peer.ts";
import { openAdbTunnel } from "../../../runtime/server/adb-tunnel.ts";
import { listen } from "../../../runtime/server/addresses.ts";
import { splice } from "../../../runtime/server/splice.ts";
import { ViewOnlyFilter } from "../../../runtime/server/view-only.ts";
import { layOut } from "../../../runtime/viewer/layout.ts";

async function tcpServer(accept: (socket: Socket) => unknown) {
  const server = createServer((socket) => accept(socket.on("error", () => undefined)));
  onTestFinished(() => void server.close());
  return listen(server, "127.0.0.1", 0);
}

function filtered(bytes: number[], step = bytes.length) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += step)
    chunks.push(Buffer.from(bytes.slice(at, at + step)));
  return buffer(Readable.from(chunks).pipe(new ViewOnlyFilter())).then((passed) => [...passed]);
}

const version = [...Buffer.from("RFB 003.008\n")];
const handshake = [...version, 1, 1];

it("passes a view-only client's requests and none of its input, however they are cut", async () => {
  const message = (type: number, length: number) =>
    fc.uint8Array({ minLength: length - 1, maxLength: length - 1 }).map((rest) => [type, ...rest]);
  const cutText = fc
    .uint8Array({ maxLength: 40 })
    .map((text) => [6, 0, 0, 0, 0, 0, 0, text.length, ...text]);
  const messages = fc.array(
    fc.oneof(message(0, 20), message(3, 10), message(4, 8), message(5, 6), cutText),
  );
  await fc.assert(
    fc.asyncProperty(messages, fc.integer({ min: 1, max: 50 }), async (sent, step) => {
      const requests = sent.filter(([type]) => type <= 3).flat();
      expect(await filtered([...handshake, ...sent.flat()], step)).toEqual([
        ...handshake,
        ...requests,
      ]);
    }),
  );
});

it("keeps a view-only client from ousting others and from extending the protocol", async () => {
  const [tight, extendedKeys] = [
    [0, 0, 0, 7],
    [255, 255, 254, 254],
  ];
  const asked = [...version, 1, 0, 2, 0, 0, 2, ...extendedKeys, ...tight];
  expect(await filtered(asked)).toEqual([...handshake, 2, 0, 0, 1, ...tight]);
  for (const type of [250, 251, 255])
    await expect(filtered([...handshake, type])).rejects.toThrow(`type ${type}`);
  await expect(filtered([...Buffer.from("RFB 003.003\n"), 1])).rejects.toThrow("RFB 3.8");
  await expect(filtered([...version, 16])).rejects.toThrow("RFB 3.8");
});

function packet(command: string, payload: Buffer) {
  const header = Buffer.alloc(24);
  header.write(command);
  header.writeUInt32LE(payload.length, 12);
  return Buffer.concat([header, payload]);
}

it("answers adbd's challenge with the image's key, once", async () => {
  const { privatePem: adbKey } = await generateAdbKey();
  const [challenge, welcome] = [randomBytes(20), packet("CNXN", Buffer.from("device::"))];
  const adbd = (accepts: boolean) =>
    tcpServer(async (socket) => {
      socket.write(packet("AUTH", challenge));
      const [answer] = await once(socket, "data");
      const signed = publicDecrypt(createPublicKey(adbKey), answer.subarray(24)).subarray(-20);
      socket.end(accepts && signed.equals(challenge) ? welcome : packet("AUTH", challenge));
    });
  expect(await buffer(await openAdbTunnel({ adbPort: await adbd(true), adbKey }))).toEqual(welcome);
  await expect(buffer(await openAdbTunnel({ adbPort: await adbd(false), adbKey }))).rejects.toThrow(
    "refused the key",
  );
});

it("delivers all that a stream sent before it closed, to a slow reader too", async () => {
  const sent = randomBytes(20_000_000);
  const source = await tcpServer((socket) => socket.end(sent));
  const relay = await tcpServer((socket) => splice(socket, connect(source, "127.0.0.1")));
  const client = connect(relay, "127.0.0.1");
  await new Promise((resolve) => setTimeout(resolve, 200));
  expect((await buffer(client)).equals(sent)).toBe(true);
});

it("finds a connection's other end, also when that is an IPv6 socket, but not a closed one", () => {
  const ends = {
    localAddress: "127.0.0.1",
    localPort: 5900,
    remoteAddress: "127.0.0.1",
    remotePort: 40000,
  };
  const row = (from: string, to: string, uid: number, inode: number) =>
    `  1: ${from} ${to} 01 00000000:00000000 00:00000000 00000000 ${uid} 0 ${inode} 1`;
  const [ours, theirs, mapped] = ["0100007F:170C", "0100007F:9C40", "0000000000000000FFFF0000"];
  const noise = `${row(ours, theirs, 1000, 1)}\n${row(theirs, ours, 0, 0)}\n${row("0200007F:9C40", ours, 1000, 2)}\n`;
  expect(findPeerSocket(noise, ends)).toBeUndefined();
  expect(findPeerSocket(noise + row(theirs, ours, 7, 3), ends)).toEqual({ uid: 7, inode: "3" });
  expect(findPeerSocket(noise + row(mapped + theirs, mapped + ours, 8, 4), ends)).toEqual({
    uid: 8,
    inode: "4",
  });
});

it("has no objection to the user's own process, and one to any doubt", async () => {
  let accepted: Socket | undefined;
  const client = connect(await tcpServer((socket) => (accepted = socket)), "127.0.0.1");
  onTestFinished(() => void client.destroy());
  await expect.poll(() => accepted).toBeDefined();
  expect(await objectionTo(accepted!)).toBeUndefined();
  expect(await objectionTo(accepted!, process.pid + 1)).toContain("own adb server");
  expect(await objectionTo({ localAddress: "127.0.0.1", localPort: 1 })).toContain(
    "cannot be told",
  );
});

it("crops the bars around Android's screen, and turns it upright", () => {
  const [picture, room] = [
    { width: 800, height: 600 },
    { width: 1200, height: 1200 },
  ];
  expect(layOut(picture, room, { width: 1080, height: 2160, rotation: 0 })).toMatchObject({
    frame: { width: 600, height: 1200 },
    picture: { width: 1600, height: 1200 },
  });
  expect(layOut(picture, room, { width: 2160, height: 1080, rotation: 1 })).toEqual({
    frame: { width: 1200, height: 600 },
    picture: { width: 1600, height: 1200 },
    degrees: -90,
  });
});
