# yaml-language-server: $schema=../../schemas/checklist.json
# What planning answers before it writes tasks and criteria. A project adds its own in .harness/checklist.yaml.
questions:
  - id: existing-code
    ask: Does other code already do this job, or part of it? Search the whole repository, test helpers and fixtures too, by what the code does as well as by name.
  - id: false-sentences
    ask: Which existing sentence will become false? Search the whole repository, with its documents, comments, help texts, messages and test titles.
  - id: dependents
    ask: What relies on the present behaviour? Think of callers, tests that assert it, stored data, and programs outside the repository.
  - id: bad-input
    ask: Which inputs and failures will the new behaviour meet (empty, huge, malformed, repeated, interrupted), and what should happen at each?

  # Each of these is asked once its category is among the commonest in the project's backlog.
  - id: wrong-results
    category: correctness
    ask: At which boundary could this change give a wrong result without failing?
  - id: half-done
    category: robustness
    ask: What is left behind if this fails halfway, or runs twice at once?
  - id: untrusted-input
    category: security
    ask: Where does input that the project does not control reach this code, and what could it make the code do or reveal?
  - id: scale
    category: performance
    ask: What grows with the size of the input here, and how large does that get in use?
  - id: untested
    category: coverage-gap
    ask: Which behaviour of the code being changed could break today with no test noticing?
  - id: undocumented
    category: docs-drift
    ask: Where would a reader look for the new behaviour, and is that page true today?
  - id: standards
    category: standards-drift
    ask: Which of the project's standards does the obvious solution break?
  - id: twin-paths
    category: cross-path-parity
    ask: Which other path does the same job (another command, format, platform or backend) and has to change with this one?
  - id: copies
    category: structural-duplication
    ask: What would the obvious solution copy, and where should the one shared version live?
  - id: overgrown
    category: complexity
    ask: Which function or file would this push past one job, and should it be split first?
