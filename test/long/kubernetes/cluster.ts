// A real control plane on loopback: etcd, kube-apiserver, the controllers and the scheduler.
import { spawn, type ChildProcess } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { Agent, request } from "undici";
import { vi } from "vitest";
import { run } from "../../../runtime/host/run.ts";
import { inlineStack } from "../../support/inline-stack.ts";
import { freePort } from "../../support/ports.ts";
import { writeFiles } from "../../support/project.ts";
import { clusterPrograms, pluginFolder } from "./programs.ts";

export const NAMESPACE = "devices";
export const PODS = `/api/v1/namespaces/${NAMESPACE}/pods`;
/** The name in the API server's own certificate. */
const SERVER_NAME = "kubernetes";

export async function startCluster() {
  const folder = mkdtempSync(join(tmpdir(), "cluster-"));
  const children: ChildProcess[] = [];
  const start = (program: string, flags: Record<string, string | number | boolean>) => {
    const log = openSync(join(folder, `${program}.log`), "w");
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const words = ["--pdeathsig=KILL", join(clusterPrograms, program), ...args];
    children.push(spawn("setpriv", words, { cwd: folder, stdio: ["ignore", log, log] }));
    return children.at(-1)!;
  };

  // The member has only the rights that a test gives it.
  const tokens = { admin: randomUUID(), member: randomUUID() };
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFiles(folder, {
    "tokens.csv": `${tokens.admin},admin,admin,system:masters\n${tokens.member},member,member\n`,
    "accounts.key": privateKey.export({ type: "pkcs1", format: "pem" }),
  });
  const [etcd, peers] = [await freePort(), await freePort()].map((n) => `http://127.0.0.1:${n}`);
  const port = await freePort();
  start("etcd", {
    ...{ "listen-client-urls": etcd, "advertise-client-urls": etcd, "listen-peer-urls": peers },
  });
  start("kube-apiserver", {
    ...{ "etcd-servers": etcd, "bind-address": "127.0.0.1", "secure-port": port },
    // It refuses to advertise loopback. With no reconciler, nothing uses this address.
    ...{ "advertise-address": "192.0.2.1", "endpoint-reconciler-type": "none" },
    ...{ "cert-dir": folder, "token-auth-file": "tokens.csv", "authorization-mode": "RBAC" },
    ...{ "service-account-key-file": "accounts.key", "service-account-issuer": SERVER_NAME },
    "service-account-signing-key-file": "accounts.key",
    "service-cluster-ip-range": "10.96.0.0/24",
  });
  const patience = { timeout: 300_000, interval: 250 };
  await vi.waitUntil(() => existsSync(join(folder, "apiserver.key")), patience);
  const ca = readFileSync(join(folder, "apiserver.crt"));
  const dispatcher = new Agent({ connect: { ca, servername: SERVER_NAME } });

  async function api(path: string, method = "GET", body?: object) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${tokens.admin}`, "content-type": type };
    const options = { method, headers, dispatcher, body: JSON.stringify(body) };
    const response = await request(`https://127.0.0.1:${port}${path}`, options);
    const text = await response.body.text();
    if (response.statusCode >= 300) throw new Error(`${response.statusCode} ${text}`);
    return response.headers["content-type"] === "application/json" ? JSON.parse(text) : text;
  }

  /** `host` is this machine, as the reader sees it. */
  const kubeconfigFor = (host: string, user: keyof typeof tokens = "admin") => ({
    ...{ apiVersion: "v1", kind: "Config", "current-context": "test" },
    contexts: [{ name: "test", context: { cluster: "test", user } }],
    users: [{ name: user, user: { token: tokens[user] } }],
    clusters: [
      {
        name: "test",
        cluster: {
          ...{ server: `https://${host}:${port}`, "tls-server-name": SERVER_NAME },
          "certificate-authority-data": ca.toString("base64"),
        },
      },
    ],
  });
  const kubeconfig = join(folder, "kubeconfig");
  writeFiles(folder, { kubeconfig: kubeconfigFor("127.0.0.1") });
  await vi.waitFor(() => api("/readyz"), patience);
  const client = { kubeconfig, "leader-elect": false, "secure-port": 0 };
  const controllers = "statefulset,serviceaccount,endpointslice,garbagecollector,resourcequota";
  const controllerManager = start("kube-controller-manager", { ...client, controllers });

  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await api("/api/v1/namespaces", "POST", { metadata: { name: NAMESPACE, labels } });
  const account = `/api/v1/namespaces/${NAMESPACE}/serviceaccounts/default`;
  await vi.waitFor(() => api(account), patience);

  async function close() {
    const running = children.filter((child) => child.kill("SIGKILL"));
    await Promise.all([...running.map((child) => once(child, "exit")), dispatcher.destroy()]);
    rmSync(folder, { recursive: true });
  }
  const startScheduler = () => start("kube-scheduler", client);
  const kubectl = (...args: string[]) =>
    run(
      join(clusterPrograms, "kubectl"),
      [`--kubeconfig=${kubeconfig}`, `--namespace=${NAMESPACE}`, ...args],
      { timeoutMs: 120_000 },
    );
  function newStack() {
    vi.stubEnv("PATH", [pluginFolder, clusterPrograms, process.env.PATH].join(delimiter));
    return inlineStack({ KUBECONFIG: kubeconfig });
  }
  return {
    api,
    tokens,
    kubectl,
    newStack,
    kubeconfig,
    kubeconfigFor,
    controllerManager,
    startScheduler,
    close,
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
