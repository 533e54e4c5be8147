// The parts of Kubernetes's objects that are read here.

export type Amounts = Record<string, string | undefined>;

interface Metadata {
  name: string;
  namespace: string;
  uid: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Record<string, string | undefined>;
}

export interface PodSpec {
  containers: { resources?: { requests?: Amounts; limits?: Amounts } }[];
  nodeSelector?: Record<string, string>;
}

export interface PodTemplate {
  metadata: { labels: Record<string, string> };
  spec: PodSpec;
}

interface State {
  reason?: string;
  message?: string;
}

export interface ContainerStatus {
  name: string;
  /** Its startup probe has passed. */
  started?: boolean;
  restartCount: number;
  state?: { waiting?: State; running?: object };
  lastState?: { terminated?: State };
}

export interface Pod {
  metadata: Metadata;
  spec: PodSpec;
  status: {
    conditions?: (State & { type: string; status: string })[];
    nominatedNodeName?: string;
    containerStatuses?: ContainerStatus[];
  };
}

export interface StatefulSet {
  metadata: Metadata;
  spec: { replicas: number; template: PodTemplate };
  /** It leaves out the counts that are 0. */
  status: {
    observedGeneration?: number;
    updateRevision?: string;
    replicas?: number;
    updatedReplicas?: number;
    readyReplicas?: number;
  };
}

export interface Event extends State {
  involvedObject: { uid?: string };
  lastTimestamp?: string | null;
}

export interface Quota {
  metadata: Metadata;
  spec: { hard?: Amounts; scopes?: string[]; scopeSelector?: object };
  status: { used?: Amounts };
}

export interface Node {
  status: { allocatable?: Amounts };
}

/** By the name that kubectl lists them under. */
export interface Lists {
  pods: Pod;
  events: Event;
  nodes: Node;
  resourcequotas: Quota;
}
