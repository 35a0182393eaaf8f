# The role of `storyrun analyze`.
stages:
  - name: analyst
    prompt: analyst.md
    outputs: [{ file: analysis.json, schema: analysis }]
    effort: high
    effort_reason: It has to find one cause behind failures that are worded differently.
    tools: [Bash, Read, Write, Glob, Grep]
    max_reruns: 2
