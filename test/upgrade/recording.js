// A recording is one compressed JSON file: each file of a scene, and what the release answered about them. Whatever
// belongs to the machine or to the folder is a placeholder, such as {{folder}}.
//
// To look inside one: node test/upgrade/recording.js test/fixtures/upgrade/0.1.0-runs.json.br | less
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

const KEPT = /^(home|slugs|remote\.git)(\/|$)/;
// Temporal's database holds workflow ids, which differ in each copy. test/replay covers the histories in it.
const LEFT_OUT = /^home\/(identity|logs|bell|engine\/(?!stopped\.json$))|\/hooks\/.*\.sample$/;

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const replaced = (text, pairs) => pairs.reduce((sofar, [from, to]) => sofar.replaceAll(from, () => to), text);

export const recordingFile = (name) => fileURLToPath(new URL(`../fixtures/upgrade/${name}.json.br`, import.meta.url));

/** What each placeholder is in this scene. A value comes before any that it holds. */
function valuesOf(scene, more) {
  return Object.entries({
    path: scene.env.PATH,
    temporal: scene.env.STORYRUN_TEMPORAL_BIN,
    node: process.execPath,
    product: dirname(dirname(scene.bin)),
    folder: scene.folder,
    // The recorded releases name a project by this rule. It must not follow today's code.
    key: `slugs-${sha256(`storyrun-${scene.identity}:${scene.root}`).slice(0, 6)}`,
    identity: scene.identity,
    ...more,
  }).map(([name, value]) => [`{{${name}}}`, value]);
}

function entryOf(path) {
  const stats = fs.lstatSync(path);
  const mode = stats.mode & 0o777;
  if (stats.isSymbolicLink()) return { link: fs.readlinkSync(path) };
  if (stats.isDirectory()) return { mode };
  const bytes = fs.readFileSync(path);
  return isUtf8(bytes) && !bytes.includes(0)
    ? { mode, text: String(bytes) }
    : { mode, base64: bytes.toString('base64') };
}

/** Gives the text that it wrote. `more` has further placeholders, by name. */
export function saveRecording(name, scene, answers, more = {}) {
  const names = fs.readdirSync(scene.folder, { recursive: true }).sort();
  const kept = names.filter((path) => KEPT.test(path) && !LEFT_OUT.test(path));
  const files = Object.fromEntries(kept.map((path) => [path, entryOf(join(scene.folder, path))]));
  const pairs = valuesOf(scene, more).map((pair) => pair.reverse());
  // A process is known by its machine's boot, and with this one it is of a boot that is over.
  const boot = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=:\d)/g;
  const text = replaced(JSON.stringify({ answers, files }, null, 1), pairs).replace(boot, 'earlier-boot');
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24 };
  fs.writeFileSync(recordingFile(name), brotliCompressSync(text, { params }));
  return text;
}

/** Puts a recording's files into the scene. Gives the release's answers, as `[arguments, stdout]`. */
export function openRecording(name, scene, more = {}) {
  const inJson = valuesOf(scene, more).map(([from, to]) => [from, JSON.stringify(to).slice(1, -1)]);
  const filled = replaced(String(brotliDecompressSync(fs.readFileSync(recordingFile(name)))), inJson);
  // A frozen plan is named by its digest, which changes where a placeholder in it was filled.
  const digests = Object.entries(JSON.parse(filled).files).flatMap(([path, { text }]) => {
    const [, digest] = /\/plans\/(\w+)\.json$/.exec(path) ?? [];
    return digest ? [[digest, sha256(text)]] : [];
  });
  const { answers, files } = JSON.parse(replaced(filled, digests));
  for (const [name, { link, mode, text, base64 }] of Object.entries(files)) {
    const path = join(scene.folder, name);
    if (link !== undefined) fs.symlinkSync(link, path);
    else if (text === undefined && base64 === undefined) fs.mkdirSync(path, { recursive: true, mode });
    else fs.writeFileSync(path, text ?? Buffer.from(base64, 'base64'), { mode });
  }
  return answers;
}

if (process.argv[1] && relative(process.argv[1], fileURLToPath(import.meta.url)) === '')
  process.stdout.write(brotliDecompressSync(fs.readFileSync(process.argv[2])));
