# The roles of `storyrun build`. What each one does follows from what it declares: its output, `writes` or `scores`.
stages:
  - name: planner
    prompt: planner.md
    outputs: [{ file: spec.json, schema: spec }]
    effort: max
    effort_reason: Every sprint follows from the spec.
    tools: [Bash, Read, Write, Glob, Grep]
    max_reruns: 1

  - name: contract-author
    prompt: contract-author.md
    outputs: [{ file: contract.json, schema: contract }]
    effort: high
    effort_reason: A critic reads the draft before anything is built on it.
    tools: [Bash, Read, Write, Glob, Grep]
    max_reruns: 2

  - name: contract-critic
    prompt: contract-critic.md
    outputs: [{ file: review.json, schema: review }]
    effort: xhigh
    effort_reason: It is the last reader who holds the contract against the goal.
    tools: [Bash, Read, Write, Glob, Grep]
    max_reruns: 1

  - name: generator
    prompt: generator.md
    writes: [source, tests, manifests, documents]
    outputs: [{ file: summary.md, schema: text }]
    effort: xhigh
    effort_reason: It designs, writes and tests the whole sprint.
    tools: [Bash, Read, Write, Edit, Glob, Grep]
    may_run_suite: true
    max_reruns: 1

  - name: evaluator
    prompt: evaluator.md
    outputs: [{ file: scorecard.json, schema: scorecard }]
    scores: { of: code, dimensions: [correctness, completeness, tests, craft] }
    effort: max
    effort_reason: What it passes becomes the base of every later sprint.
    tools: [Bash, Read, Write, Glob, Grep]
    may_run_suite: true
    max_reruns: 1

  - name: app-evaluator
    prompt: app-evaluator.md
    outputs: [{ file: scorecard.json, schema: scorecard }]
    scores: { of: app, dimensions: [correctness, completeness] }
    effort: high
    effort_reason: The work is patient trying, more than deep thought.
    tools: [Bash, Read, Write]
    max_reruns: 1

  - name: design-judge
    prompt: design-judge.md
    outputs: [{ file: scorecard.json, schema: scorecard }]
    scores: { of: interface, dimensions: [design_quality, originality, craft, usability] }
    effort: high
    effort_reason: It judges what it sees, against stated marks.
    tools: [Bash, Read, Write]
    max_reruns: 1
