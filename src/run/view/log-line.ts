/** One line of a run's log. The JSON lines, the text log and the terminal all show these. */
export interface LogLine {
  event: string;
  message: string;
  tone?: 'good' | 'bad' | 'warn';
  step?: number;
  stage?: string;
}
