import type { CallResource } from "../provider.ts";
import { slugOf, unlessMissing, withApi } from "./api.ts";

export function findSnapshot(name: string): Promise<string | undefined> {
  return withApi(`look for the snapshot ${name}`, async ({ vms }) => {
    const found = await vms.snapshots.get(slugOf(name)).catch(unlessMissing);
    return found?.id;
  });
}

/** By name, so a candidate that has been published is out of its reach. */
async function remove({ name }: { name: string }): Promise<void> {
  const id = await findSnapshot(name);
  if (id === undefined) return;
  await withApi(`delete the snapshot ${name}`, ({ vms }) =>
    vms.snapshots.delete(id).catch(unlessMissing),
  );
}

export const snapshotResource: CallResource<{ name: string; source: string }, string> = {
  create: ({ name, source }) =>
    withApi(`take the snapshot ${name}`, async ({ vms }) => {
      const slug = slugOf(name);
      const { snapshotId, snapshot } = await vms.ref(source).snapshot({ slug });
      if (snapshot.slug === slug) return snapshotId;
      // Nothing could find a snapshot that has no name.
      await vms.snapshots.delete(snapshotId);
      throw new Error("another has that name");
    }),
  delete: remove,
};

/** A snapshot cannot be copied, so the candidate itself gets the name. */
export const publicationResource: CallResource<
  { name: string; candidate: string; family: string },
  string
> = {
  create: ({ name, candidate, family }) =>
    withApi(`name the snapshot ${name}`, async ({ vms }) => {
      const names = { slug: slugOf(name), displayName: family };
      return (await vms.snapshots.update(candidate, names)).id;
    }),
  delete: remove,
};
