import { z } from 'zod';
import { parseJson } from '../../platform/json.js';

const texts = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({
  name: z.string().catch(''),
  main: z.unknown().optional(),
  exports: z.unknown().optional(),
  scripts: texts,
  dependencies: texts,
  devDependencies: texts,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(''),
});
/** What `init` needs of a package.json. */
export type Manifest = z.infer<typeof manifestSchema>;

export const readManifest = (text = ''): Manifest | undefined => manifestSchema.safeParse(parseJson(text)).data;
