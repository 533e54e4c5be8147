import type { Status } from "../server/protocol.ts";

/** All that the page knows. */
export interface Situation {
  server: "unknown" | "answers" | "silent";
  /** The last one heard. Missing if this browser is not signed in. */
  status?: Status;
  signInProblem?: string;
  wantsPicture: boolean;
  hasPicture: boolean;
}

export interface Notice {
  title: string;
  text?: string;
  hint?: string;
  offers?: "progress" | "connect" | "token";
}

export interface Appearance {
  label: string;
  tone: "good" | "waiting" | "bad" | "plain";
  notice?: Notice;
}

const sentence = (text = ""): string => text.charAt(0).toUpperCase() + text.slice(1);

function waiting(label: string, title: string, text?: string): Appearance {
  return { label, tone: "waiting", notice: { title, text, offers: "progress" } };
}

export function appearanceOf(situation: Situation): Appearance {
  const { server, status, signInProblem, wantsPicture, hasPicture } = situation;
  if (server === "unknown") return { label: "Connecting", tone: "plain" };
  if (server === "silent") {
    const text = "It has been stopped, or the network is down. This page keeps trying.";
    return waiting("Offline", "The device does not answer", text);
  }
  if (!status) {
    const hint = "Run “droidkiln view” for a link that signs you in.";
    const notice = { title: "Sign in", text: signInProblem, hint, offers: "token" } as const;
    return { label: "Signed out", tone: "plain", notice };
  }
  const { state, progress, error, display } = status;
  if (state === "failed") {
    const notice = { title: "The device has failed", text: error?.message, hint: error?.hint };
    return { label: "Failed", tone: "bad", notice };
  }
  if (state === "suspended") {
    const notice = { title: "The device is suspended", hint: "“droidkiln resume” continues it." };
    return { label: "Suspended", tone: "plain", notice };
  }
  if (state === "stopping") return waiting("Stopping", "Android is shutting down");
  if (state === "starting") return waiting("Starting", "Android is starting", sentence(progress));
  const ready = { label: "Ready", tone: "good" } as const;
  if (display === "none") {
    const text = "It runs without one. “droidkiln forward” reaches it with adb.";
    return { ...ready, notice: { title: "This device has no display", text } };
  }
  if (!wantsPicture)
    return { ...ready, notice: { title: "The device is ready", offers: "connect" } };
  return hasPicture ? ready : waiting("Connecting", "Connecting to the screen");
}
