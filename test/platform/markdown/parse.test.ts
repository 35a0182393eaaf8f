import { describe, expect, it } from '@jest/globals';
import { fenced } from '../../../src/platform/markdown/escape.js';
import { outlineOf, prose } from '../../../src/platform/markdown/parse.js';

describe("an agent's Markdown", () => {
  it.each([
    ['# Title\nSome **bold**\ntext', 'Title\n\nSome bold text'],
    ['1. One\n   more\n   - Inner\n2. Two', '- One more\n- Inner\n- Two'],
    ['~~~js\n# code\n~~~', '```text\n# code\n```'],
    ['<script>x</script>', '\\<script>x\\</script>'],
    ['[a]: /b\n\n![c](d)', '\\[a]: /b\n\n!\\[c](d)'],
    ['> Ask @octocat', '\\> Ask `@octocat`'],
  ])('%j becomes %j', (text, shown) => expect(prose(text)).toBe(shown));

  it('is kept in full, however deeply its lists nest', () => {
    expect(prose(`${'- '.repeat(200)}deep\n\nafter`)).toContain('deep\n\nafter');
  });

  it('cannot close a fence with backticks that a control character kept apart', () => {
    expect(fenced('``\x07`\n# Heading')).toBe('````text\n```\n# Heading\n````');
  });
});

it('outlines headings, and nothing in a code block', () => {
  expect(outlineOf('# One\n\n````\n```\n# code\n````\n## Two\n')).toBe('```text\n1: # One\n7: ## Two\n```');
});
