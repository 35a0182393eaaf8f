import { stringify } from 'yaml';
import { readStory } from './read.js';
import { storySchema, type Story } from './schema.js';

/** Writes a story as YAML that reads back as `story`, both in storyrun and in any YAML library. */
export function storyText(story: Story): string {
  const ordered = storySchema.safeParse(story).data ?? story;
  const plain = stringify(ordered, { lineWidth: 110, aliasDuplicateObjects: false });
  if (JSON.stringify(readStory(plain, story.story.id).value) === JSON.stringify(ordered)) return plain;
  // storyrun's reader takes some unquoted texts more literally than YAML does, so quote them all.
  return stringify(ordered, {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    defaultKeyType: 'PLAIN',
    defaultStringType: 'QUOTE_DOUBLE',
    doubleQuotedAsJSON: true,
  });
}
