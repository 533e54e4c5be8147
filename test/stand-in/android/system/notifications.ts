export interface Notification {
  package: string;
  id: number;
  tag?: string;
  title?: string;
  text: string;
  time: number;
}

export class Notifications {
  posted: Notification[] = [];

  /** One with the same package, id and tag is replaced. */
  post(added: Omit<Notification, "time">): void {
    const differs = (old: Notification) =>
      old.package !== added.package || old.id !== added.id || old.tag !== added.tag;
    this.posted = [{ ...added, time: Date.now() }, ...this.posted.filter(differs)];
  }

  cancelAll(name: string): void {
    this.posted = this.posted.filter((old) => old.package !== name);
  }
}
