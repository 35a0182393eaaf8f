# The role of `storyrun refresh`. It has a turn only when git cannot merge.
stages:
  - name: resolver
    prompt: resolver.md
    resolves: true
    writes: [source, tests, manifests, documents]
    outputs:
      - { file: summary.md, schema: text }
    effort: high
    effort_reason: Both changes are made and the work is to join them; the gates and the verifier check the result.
    tools: [Bash, Read, Write, Edit, Glob, Grep]
    may_run_suite: true
    max_reruns: 1
