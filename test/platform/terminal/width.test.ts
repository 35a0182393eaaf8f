import { describe, expect, it } from '@jest/globals';
import { table } from '../../../src/platform/markdown/escape.js';
import { clipToWidth, wrap } from '../../../src/platform/terminal/layout.js';
import { columns } from '../../../src/platform/terminal/table.js';
import { clip } from '../../../src/platform/text.js';

describe('clipping', () => {
  it.each(['🎉', '👩‍👩‍👧', '🇳🇱', '👍🏽', 'e\u0301', '𠮷'])('never cuts %s in half', (character) => {
    const text = `a${character.repeat(30)}`;
    for (let limit = 2; limit < 20; limit++)
      for (const clipped of [clip(text, limit), clipToWidth(text, limit)])
        expect(clipped.replaceAll(character, '')).toBe('a…');
  });

  it('counts a wide character as two columns', () => {
    expect(clipToWidth('日本語の題名', 8)).toBe('日本語…');
    expect(clipToWidth('日本語の', 8)).toBe('日本語の');
    expect(clipToWidth('日本語の題名', Infinity)).toBe('日本語の題名');
  });
});

it('wraps wide characters where the terminal would', () => {
  expect(wrap('  日本語 日本語 日本語', 16)).toEqual(['  日本語 日本語', '  日本語']);
});

describe('a table with wide characters', () => {
  const rows = [
    ['日本語', '1'],
    ['🎉', '2'],
    ['plain', '3'],
  ];

  it('lines up in a terminal', () => {
    expect(columns(rows)).toEqual(['日本語  1', '🎉      2', 'plain   3']);
  });

  it('lines up in Markdown', () => {
    expect(table(['Name', 'No.'], rows).split('\n')).toEqual([
      '| Name   | No. |',
      '| ------ | --- |',
      '| 日本語 | 1   |',
      '| 🎉     | 2   |',
      '| plain  | 3   |',
    ]);
  });
});
