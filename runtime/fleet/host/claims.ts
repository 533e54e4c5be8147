import type { ApplyRequest } from "../../../schemas/fleet-host.ts";
import { imageOutput, type Claim } from "../../../schemas/stages.ts";
import { remove } from "../../host/files.ts";
import { unpackImage } from "../../provision/image-archive.ts";
import type { Image } from "../../provision/images.ts";
import { addClaim, readClaims, removeClaim } from "../../provision/store/claims.ts";
import { releaseOutput, withOutputLock } from "../../provision/store/outputs.ts";
import { noImage } from "./runner.ts";

/** As a device's, which not even `prune --all` overrides. */
const ownerOf = (fleet: string): string => `device:fleet ${fleet}`;
/** Marks an image that the fleet brought here, and so takes away again. */
const BROUGHT = ".brought";

/** Claims the fleet's image, and first takes it in if the host lacks it. */
export async function holdImage(
  home: string,
  { fleet, image: reference, archive }: ApplyRequest,
  find: () => Promise<Image | undefined>,
): Promise<Image> {
  const found = await find();
  if (!found && archive === undefined) throw noImage(reference);
  const image = found ?? (await unpackImage(home, archive ?? ""));
  const output = imageOutput(image.manifest.id);
  const token = `fleet-${fleet}${found ? "" : BROUGHT}`;
  await withOutputLock(home, output, async () => {
    await addClaim(home, { version: 1, output, token, owner: ownerOf(fleet) });
    if (!found) await removeClaim(home, { output, token: "import" });
  });
  if (archive !== undefined) await remove(archive);
  return image;
}

export async function letGoOfImages(
  home: string,
  fleet: string,
  keptOutput?: string,
): Promise<void> {
  const wasBrought = ({ token }: Claim): boolean => token.endsWith(BROUGHT);
  const claims = (await readClaims(home)).filter(
    ({ owner, output }) => owner === ownerOf(fleet) && output !== keptOutput,
  );
  for (const claim of claims.filter((each) => !wasBrought(each)))
    await withOutputLock(home, claim.output, () => removeClaim(home, claim));
  for (const claim of claims.filter(wasBrought)) await releaseOutput(home, claim);
}
