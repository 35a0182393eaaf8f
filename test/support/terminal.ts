// The built CLI on a real terminal: a tmux server of the test's own.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shellQuote } from '../../src/platform/text.js';
import { BIN, until, type TestProject } from './project.js';

export class Terminal {
  readonly #folder = mkdtempSync(join(tmpdir(), 'tmux-'));
  readonly #project: TestProject;

  constructor(project: TestProject, ...args: string[]) {
    this.#project = project;
    const command = `${[process.execPath, BIN, ...args].map(shellQuote).join(' ')}; echo "[exit $?]"; read line`;
    this.#tmux('new-session', '-d', '-x', '200', '-y', '100', '-c', project.root, 'sh', '-c', command);
  }

  #tmux(...args: string[]) {
    const flags = ['-u', '-f', '/dev/null', '-S', join(this.#folder, 'socket')];
    return execFileSync('tmux', [...flags, ...args], { env: this.#project.env, encoding: 'utf8', stdio: 'pipe' });
  }

  /** The text on the screen, and the text that has scrolled away. */
  screen() {
    return this.#tmux('capture-pane', '-p', '-J', '-S', '-').trimEnd();
  }

  async shows(text: string) {
    const isOver = () => this.screen().includes(text) || /\[exit \d+\]/.test(this.screen());
    await until(text, isOver, 150_000).catch(() => {});
    if (!this.screen().includes(text)) throw new Error(`The terminal does not show "${text}":\n${this.screen()}`);
  }

  press(...keys: string[]) {
    for (const key of keys) this.#tmux('send-keys', key);
  }

  /** Enter follows only once the text is seen, or a program may take the two for a paste. */
  async enter(text: string) {
    const count = () => this.screen().split(text).length;
    const before = count();
    this.#tmux('send-keys', '-l', text);
    await until(`the echo of ${text}`, () => count() > before);
    this.press('Enter');
  }

  async exitCode() {
    await this.shows('[exit ');
    return Number(/\[exit (\d+)\]/.exec(this.screen())![1]);
  }

  /** Ends the program as closing its window would. */
  close() {
    try {
      this.#tmux('kill-server');
    } catch {
      // It is closed already.
    }
    rmSync(this.#folder, { recursive: true, force: true });
  }
}

/** Opens terminals that are closed after each test. */
export function useTerminals() {
  const open: Terminal[] = [];
  afterEach(() => open.splice(0).forEach((terminal) => terminal.close()));
  return (project: TestProject, ...args: string[]) => open[open.push(new Terminal(project, ...args)) - 1]!;
}
