/** Keyword search attributes. They are optional, since not every cluster lets a client register them. */
export const SEARCH_ATTRIBUTES = {
  project: 'StoryrunProject',
  status: 'StoryrunStatus',
  stage: 'StoryrunStage',
} as const;

/** The type of an activity's failure that ends by itself once there is room. */
export const DISK_FULL = 'DiskFull';
