import { TrackerError } from '../../outbound/errors.js';
import type { Env } from '../../platform/processes/variables.js';
import type { TrackerSettings } from '../../project/config/tracker.js';
import { needsPerson, repositoryOf, tokenAdvice, tokenFor } from './access.js';
import { Api, type Pace } from './api.js';

export interface Pull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged_at: string | null;
  body: string | null;
  head: { ref: string; sha: string };
  base: { ref: string };
}

/** One repository's pull requests. There is no way to merge one from here. */
export class Pulls {
  private constructor(
    private readonly api: Api,
    private readonly url: string,
    private readonly owner: string,
    /** The branches are pushed to a fork, so none of them can be a base. */
    readonly isFromFork: boolean,
  ) {}

  /** `remote` is the one that branches are pushed to. */
  static async open(settings: TrackerSettings, remote: string, env: Env, pace: Pace): Promise<Pulls> {
    const repository = await repositoryOf(settings);
    const pushedTo = await repositoryOf({ ...settings, repository: undefined }, remote).catch(() => repository);
    const token = await tokenFor(settings, env);
    if (!token) throw needsPerson(`There is no token for GitHub. ${tokenAdvice(settings.apiUrl)}`);
    const [owner = '', home = ''] = [pushedTo, repository].map((name) => name.split('/')[0]);
    const url = `${settings.apiUrl}/repos/${repository}/pulls`;
    return new Pulls(new Api(settings, token, env, pace), url, owner, owner.toLowerCase() !== home.toLowerCase());
  }

  /** The open one, or else the latest. */
  async of(branch: string): Promise<Pull | undefined> {
    const query = new URLSearchParams({ head: `${this.owner}:${branch}`, state: 'all', per_page: '100' });
    const pulls = ((await this.api.list(`${this.url}?${query}`)) as Pull[]).filter(({ head }) => head.ref === branch);
    return pulls.find(({ state }) => state === 'open') ?? pulls.sort((a, b) => b.number - a.number)[0];
  }

  async create(branch: string, values: { title: string; body: string; base: string }): Promise<Pull> {
    const request = { ...values, head: `${this.owner}:${branch}` };
    try {
      const { data } = await this.api.post(this.url, request).catch((error: unknown) => {
        // By default it lets the maintainers push to the fork, which a token that cannot push there may not grant.
        if (!(error instanceof TrackerError && /fork.collab/i.test(error.message))) throw error;
        return this.api.post(this.url, { ...request, maintainer_can_modify: false });
      });
      return data as Pull;
    } catch (error) {
      // The answer may have been lost, or another command been first. GitHub keeps one open for a head and a base.
      const mayExist = error instanceof TrackerError && (error.unknown || /already exists/.test(error.message));
      const made = mayExist ? await this.of(branch) : undefined;
      if (made?.state === 'open') return made;
      throw error;
    }
  }

  async update({ number }: Pull, values: { body?: string; base?: string }): Promise<void> {
    await this.api.post(`${this.url}/${number}`, values, 'PATCH');
  }
}
