import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { parseQuantity, requireQuota } from "../../../stacks/kubernetes/cluster/quota.ts";
import { followRollout } from "../../../stacks/kubernetes/cluster/rollout.ts";
import { Survey } from "../../../stacks/kubernetes/cluster/survey.ts";

vi.mock("node:timers/promises", () => ({ setTimeout: async () => undefined }));

it("reads Kubernetes's quantities", () => {
  const texts = ["500m", "2", "1.5Gi", "3k", "1e3", "12E6", "1E"];
  expect(texts.map(parseQuantity)).toEqual([0.5, 2, 1.5 * 2 ** 30, 3000, 1000, 12e6, 1e18]);
});

const spec = {
  containers: [{ resources: { requests: { cpu: "100m" }, limits: { "a.example/kvm": "1" } } }],
};
const template = { metadata: { labels: {} }, spec };

describe("a quota", () => {
  const check = (count: number, own: number, quota: object, used: object) => () =>
    requireQuota(
      { count, template, namespace: "phones" } as never,
      [{ metadata: { name: "team" }, spec: quota, status: { used } }] as never,
      Array(own).fill({ spec }),
    );

  it("refuses exactly the fleets that grow beyond it", () => {
    const pods = fc.integer({ min: 0, max: 30 });
    const entry = fc.constantFrom(["cpu", "00m"], ["pods", ""], ["requests.a.example/kvm", ""]);
    fc.assert(
      fc.property(entry, pods, pods, pods, pods, ([name, unit], count, own, others, hard) => {
        const [limit, used] = [hard, own + others].map((n) => ({ [name]: `${n}${unit}` }));
        const attempt = expect(check(count, own, { hard: limit }, used));
        if (count <= own || count + others <= hard) attempt.not.toThrow();
        else attempt.toThrow(`room for ${Math.max(hard - others, 0)} of ${count}`);
      }),
    );
  });

  it("does not count where it has a scope, or limits something else", () => {
    expect(check(5, 0, { hard: { pods: "1" }, scopes: ["BestEffort"] }, {})).not.toThrow();
    expect(check(5, 0, { hard: { services: "0", "limits.cpu": "0" } }, {})).not.toThrow();
  });
});

describe("a look at a rollout", () => {
  const pod = (status: object, metadata = {}) => ({
    metadata: {
      name: "ci-0",
      uid: "0",
      labels: { "controller-revision-hash": "new" },
      ...metadata,
    },
    spec,
    status,
  });
  const device = (fields: object) => ({
    containerStatuses: [{ name: "device", restartCount: 0, ...fields }],
  });
  const unscheduled = (message: string) => ({ conditions: [{ reason: "Unschedulable", message }] });

  function look(lists: object, { log = "", refusal = undefined, status = {} } = {}) {
    const kubectl = {
      statefulSet: async () => ({
        metadata: { name: "ci", uid: "set", generation: 2 },
        spec: { replicas: 1, template },
        status: { observedGeneration: 2, updateRevision: "new", ...status },
      }),
      list: async (kind: string) => ({ events: [], ...lists })[kind],
      ...{ log: async () => log, refusalOf: async () => refusal },
    };
    return new Survey(kubectl as never, { scheduleTimeoutMs: 1 } as never).look();
  }
  const hints = async (...args: Parameters<typeof look>) =>
    (await look(...args)).troubles.map(({ error }) => error.hint).join();

  it.each([
    ["1 Insufficient a.example/kvm.", /device plugin/],
    ["1 Insufficient memory.", /Add nodes/],
    ["1 node(s) had untolerated taint {kvm: yes}.", /tolerations/],
    ["1 node(s) didn't match Pod's node affinity/selector.", /nodeSelector/],
  ])("has a fix for: %s", async (message, hint) =>
    expect(await hints({ pods: [pod(unscheduled(message))] })).toMatch(hint),
  );

  it.each([
    ["a node is coming", {}, { events: [{ reason: "Nominated", involvedObject: { uid: "0" } }] }],
    ["events cannot be read", {}, { events: undefined }],
    ["another pod is being preempted", { nominatedNodeName: "one" }, {}],
  ])("waits for room while %s", async (_, status, lists) => {
    const pods = [pod({ ...unscheduled("1 Insufficient cpu."), ...status })];
    expect(await look({ pods, ...lists })).toMatchObject({ isDone: false, troubles: [] });
  });

  it("waits for room while a pod leaves, but not for what an earlier pod was promised", async () => {
    const [waiting, leaving] = [pod(unscheduled("")), pod({}, { deletionTimestamp: "now" })];
    expect(await hints({ pods: [waiting, leaving] })).toBe("");
    const events = [{ reason: "TriggeredScaleUp", involvedObject: { uid: "earlier" } }];
    expect(await hints({ pods: [waiting], events })).toMatch("Add nodes");
  });

  it("believes a refusal only while it holds", async () => {
    const refusal = "exceeded quota: team";
    const events = [{ reason: "FailedCreate", message: refusal, involvedObject: { uid: "set" } }];
    expect(await hints({ pods: [], events }, { refusal })).toMatch("Raise the quota");
    expect(await hints({ pods: [], events })).toBe("");
  });

  it("allows one failed boot, and not two", async () => {
    const pods = [pod(device({ state: { running: {} } }))];
    const line = `${JSON.stringify({ message: "failed\nerror: It broke.\nhint: Mend it. [BROKE]" })}\n`;
    expect(await hints({ pods }, { log: line })).toBe("");
    expect(await hints({ pods }, { log: `${line}INFO spawned\n${line}` })).toBe("Mend it.");
  });

  it("names memory for a container that ran out of it", async () => {
    const state = { waiting: { reason: "CrashLoopBackOff" } };
    const lastState = { terminated: { reason: "OOMKilled" } };
    expect(await hints({ pods: [pod(device({ state, lastState }))] })).toMatch("memory");
  });

  it("is not done with a pod of the old image", async () => {
    const started = device({ started: true });
    expect((await look({ pods: [pod(started)] })).isDone).toBe(true);
    expect((await look({ pods: [pod(started, { labels: {} })] })).isDone).toBe(false);
  });

  it("goes by the StatefulSet's counts for a user who may not list pods", async () => {
    const status = { replicas: 1, updatedReplicas: 1 };
    expect((await look({}, { status })).isDone).toBe(false);
    expect((await look({}, { status: { ...status, readyReplicas: 1 } })).isDone).toBe(true);
  });
});

it("gives each device of a rollout its own time, and ends one that stands still", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const follow = (counts: number[]) => {
    const statefulSet = async () => {
      vi.advanceTimersByTime(40_000);
      const status = { replicas: 3, readyReplicas: 3, updatedReplicas: counts.shift() };
      return { metadata: {}, spec: { replicas: 3, template }, status };
    };
    const kubectl = { statefulSet, list: async () => undefined };
    return followRollout(kubectl as never, { timeoutMs: 60_000 } as never, () => undefined);
  };
  await expect(follow([0, 1, 1, 2, 2, 3])).resolves.toBeUndefined();
  await expect(follow([0, 1, 1, 1, 3])).rejects.toThrow("stood still for 1 min: 1 of 3");
});
