// Writes schemas/*.json from the zod schemas.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';

await import('./build.js');
const { jsonSchemas } = await import('../dist/setup/json-schemas.js');

const folder = new URL('../schemas/', import.meta.url);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const [name, text] of Object.entries(jsonSchemas())) writeFileSync(new URL(name, folder), text);
