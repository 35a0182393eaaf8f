import type { Comment, Repository } from '../forge/forge.js';
import { findMarked, withMark, type Reply } from '../forge/marks.js';
import { byWriters } from '../forge/words.js';
import type { RunState } from '../run/state/state.js';
import { saveProgress, type Progress } from './progress.js';
import { pointOfComment, requestsAmong, threadBefore, type Point } from './rules.js';

/** A pull request's comments and reviews, with what storyrun has made of them. */
export class Conversation {
  private constructor(
    private readonly repository: Repository,
    private readonly number: number,
    private readonly state: RunState,
    private readonly progress: Progress,
    private readonly comments: Comment[],
  ) {}

  static async read(
    repository: Repository,
    number: number,
    state: RunState,
    progress: Progress,
  ): Promise<Conversation> {
    const comments = [...(await repository.comments.list(number)), ...(await repository.comments.listReviews(number))];
    return new Conversation(
      repository,
      number,
      state,
      progress,
      comments.sort((a, b) => a.at - b.at),
    );
  }

  isSaid(key: string): boolean {
    return this.progress.said.includes(key) || findMarked(this.comments, this.state.nonce, key) !== undefined;
  }

  /** A round's points enter the run's state in the same step as the round begins, so none can be lost between the two. */
  isHandled(key: string): boolean {
    return this.state.messages.some(({ source }) => source?.key === key) || this.isSaid(key);
  }

  async markHandled(key: string): Promise<void> {
    if (this.progress.said.includes(key)) return;
    this.progress.said.push(key);
    await saveProgress(this.state.where.dir, this.progress);
  }

  /** Posts each reply unless that has been done. After a crash in between, the next reading finds its mark. */
  async say(...replies: Reply[]): Promise<void> {
    for (const { key, text, thread } of replies) {
      if (!this.isSaid(key))
        await this.repository.comments.add(this.number, withMark(text, this.state.nonce, key), thread);
      await this.markHandled(key);
    }
  }

  /** What people who may write have asked for, and no round has had yet. */
  async openPoints(): Promise<Point[]> {
    const requests = requestsAmong(this.comments).filter(({ key }) => !this.isHandled(key));
    const wanted = new Set(requests.flatMap((request) => [request, ...threadBefore(request, this.comments)]));
    const trusted = await byWriters(
      this.comments.filter((comment) => wanted.has(comment)),
      this.repository,
    );
    return trusted.filter((comment) => requests.includes(comment)).map((request) => pointOfComment(request, trusted));
  }
}
