// These limits keep the page quick. `storyrun logs` and `storyrun diff` have none.
export const MOST_LOG_ITEMS = 2000;
export const MOST_DIFF_FILES = 300;
export const MOST_LINES_OF_A_FILE = 1500;
export const MOST_DIFF_LINES = 8000;
export const MOST_BYTES_OF_A_FILE = 500_000;
export const MOST_DIFF_BYTES = 4_000_000;
export const MOST_TREND_RUNS = 40;
