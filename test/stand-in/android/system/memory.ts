import { namespaces } from "./settings.ts";
import type { System } from "./system.ts";

export function memoryOf(system: System) {
  const { screens, notifications, clipboard, log, network, automation, settings } = system;
  const { tasks, dialog, keyguard, awake, apps, nextPid, lastInput } = screens;
  return structuredClone({
    screens: { tasks, dialog, keyguard, awake, apps, nextPid, lastInput },
    properties: [...system.properties.values],
    settings: Object.fromEntries(namespaces.map((name) => [name, settings.table(name)])),
    services: [...system.services],
    locale: system.locale,
    logSizes: [...log.sizes],
    notifications: notifications.posted,
    clipboard: clipboard.text,
    log: log.entries,
    rules: network.rules,
    server: automation.server?.memory,
  });
}

export type Memory = ReturnType<typeof memoryOf>;

export function recall(system: System, memory: Memory): void {
  for (const [name, value] of memory.properties) system.properties.values.set(name, value);
  system.settings.recall(memory.settings);
  for (const service of memory.services) system.services.add(service);
  for (const [name, size] of memory.logSizes) system.log.sizes.set(name, size);
  system.locale = memory.locale;
  Object.assign(system.screens, memory.screens);
  system.notifications.posted = memory.notifications;
  system.clipboard.text = memory.clipboard;
  system.log.entries = memory.log;
  system.network.rules = memory.rules;
  if (memory.server) system.automation.resumeServer(memory.server);
}
