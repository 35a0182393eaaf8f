// The spec and the contracts that the demo's agent hands in.
export const spec = {
  title: 'Shelf, a reading list',
  description: 'One page that keeps the books I mean to read, for as long as its server runs.',
  sprints: [
    { title: 'Add books', criteria: ['A book that is added stays after a reload', 'A blank title is refused'] },
    { title: 'Tick books off', criteria: ['A book can be marked as read', 'The page says how many are left'] },
  ],
  components: ['The page', 'A server that keeps the list'],
  data_flow: 'The page sends each change to the server, and shows the list that it holds.',
  edge_cases: ['A title of spaces', 'A book that does not exist'],
};

const app = { command: 'node src/server.js' };
const add = (title) => [{ fill: '[name=title]', value: title }, { press: 'Enter' }, { see: title, within: 'ul' }];

/** The first draft forgets the blank title. */
export const firstDraft = {
  objective: 'A page on which books are added to a list.',
  why: 'Everything else is done to a book on the list.',
  in_scope: ['The page, and a server that keeps the list in memory'],
  out_of_scope: ['Marking books as read', 'Storage on disk'],
  profile: 'browser',
  app,
  criteria: ['A title typed into the field `title` is listed after Enter, and still after a reload'],
  checks: [{ name: 'A book survives a reload', browser: [...add('Emma'), { goto: '/' }, { see: 'Emma' }], wait_seconds: 60 }],
  test_requirements: ["The list's rules are tested without a server"],
  commands: {
    test_command: 'node --test --test-reporter=./scripts/junit.js --test-reporter-destination=junit.xml',
    test_report: 'junit.xml',
  },
};

export const contracts = {
  1: {
    ...firstDraft,
    profile: 'mixed',
    criteria: [...firstDraft.criteria, 'POST /api/books refuses a blank title with 400 and "Give the book a title."'],
    checks: [
      ...firstDraft.checks,
      {
        name: 'An empty title is refused',
        request: { method: 'POST', path: '/api/books', body: { title: '' } },
        status: 400,
        contains: 'Give the book a title.',
      },
    ],
  },
  2: {
    objective: 'Books are ticked off, and the page counts what is left.',
    why: 'A list that only grows is no help in choosing.',
    invariants: ['Adding a book works as before'],
    profile: 'browser',
    app,
    criteria: ['Each book has a checkbox, whose state survives a reload', 'The page says "N to read" of those unticked'],
    checks: [
      {
        name: 'A ticked book is not counted',
        browser: [...add('Emma'), ...add('Kim'), { click: 'role=checkbox[name="Emma"]' }, { see: '1 to read' }],
        wait_seconds: 20, // The run on the sprint's start waits this long for a checkbox that is not there.
      },
    ],
  },
};
