# yaml-language-server: $schema=../schemas/pipeline.json
description: A change in behaviour, with new tests that prove it and documents that describe it.

needs_failing_test: true

stages:
  - name: implementer
    prompt: implementer.md
    writes: [source, manifests]
    outputs:
      - { file: summary.md, schema: text }
      - { file: notes.json, schema: notes, optional: true }
    effort: xhigh
    effort_reason: Every later stage builds on this design, and a wrong one costs a whole attempt.
    tools: [Bash, Read, Write, Edit, Glob, Grep]
    may_run_suite: true
    max_reruns: 1

  - name: tester
    prompt: tester.md
    writes: [tests, manifests]
    outputs:
      - { file: tests.json, schema: tests }
      - { file: notes.json, schema: notes, optional: true }
    effort: xhigh
    effort_reason: A test that cannot fail is easy to write and proves nothing; finding the cases that can takes thought.
    tools: [Bash, Read, Write, Edit, Glob, Grep]
    max_reruns: 2

  - name: documenter
    prompt: documenter.md
    writes: [documents]
    beside: tester
    outputs:
      - { file: summary.md, schema: text }
      - { file: notes.json, schema: notes, optional: true }
    effort: high
    effort_reason: The decisions are made; the work is to find each sentence that they made false.
    tools: [Bash, Read, Write, Edit, Glob, Grep]
    max_reruns: 1

  - name: inspector
    prompt: inspector.md
    outputs:
      - { file: findings.json, schema: findings }
    effort: high
    effort_reason: It reads widely, and the verifier checks whatever it finds about the change.
    tools: [Bash, Read, Write, Glob, Grep]
    max_reruns: 1

  - name: verifier
    prompt: verifier.md
    outputs:
      - { file: verdict.json, schema: verdict }
    effort: max
    effort_reason: It is the last reader before the person, and a wrong verdict either way is the dearest mistake.
    tools: [Bash, Read, Write, Glob, Grep]
    max_reruns: 1

  - name: adjudicator
    prompt: adjudicator.md
    outputs:
      - { file: ruling.json, schema: ruling }
    effort: max
    effort_reason: It rules between two careful readers, and nobody checks it before the person does.
    tools: [Bash, Read, Write, Glob, Grep]
    max_reruns: 1

passes: { correction: 2, repair: 2 }

routes:
  implementation: { stage: implementer, when: 'The source is wrong, incomplete or against the standards.' }
  validation: { stage: tester, when: 'The source is right, but a test is wrong, missing or unable to fail.' }
  documentation: { stage: documenter, when: 'Source and tests are right, but a document is false or incomplete.' }

gates:
  change: { owner: implementer }
  scope: { owner: implementer }
  commit: { owner: implementer }
  suite: { owner: implementer }
  checks: { owner: implementer }
  census: { owner: implementer }
  expectations: { owner: implementer }
  fails-before: { owner: tester }
