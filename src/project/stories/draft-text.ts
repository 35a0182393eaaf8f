import { stringify } from 'yaml';
import { readStory } from './read.js';
import { storySchema, type Story } from './schema.js';

/** A story's file. It reads back as `story`, to storyrun and to any YAML library. */
export function storyText(story: Story): string {
  const ordered = storySchema.safeParse(story).data ?? story;
  const plain = stringify(ordered, { lineWidth: 110, aliasDuplicateObjects: false });
  if (JSON.stringify(readStory(plain, story.story.id).value) === JSON.stringify(ordered)) return plain;
  // Our reader is more literal than YAML about some unquoted texts.
  return stringify(ordered, {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    defaultKeyType: 'PLAIN',
    defaultStringType: 'QUOTE_DOUBLE',
    doubleQuotedAsJSON: true,
  });
}
