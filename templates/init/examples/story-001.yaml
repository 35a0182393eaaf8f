# yaml-language-server: $schema=../schemas/story.json
# An example: no command looks for stories in this folder.
# Copy it to .harness/stories/ and rewrite it. Only `story` and `acceptance_criteria` are required.
story:
  id: story-001 # the same as the file's name
  title: Slugs drop accents
  description: |
    Titles with accents get slugs with holes in them: "Café" becomes "caf".
    Fold each accented letter to its plain form. Slugs of plain titles stay as they are.

# Each criterion is tested and judged by itself. Write what any correct solution makes true.
acceptance_criteria:
  - slug("Café") is "cafe"
  - The slug of a title with no accents does not change

constraints:
  - Add no dependency

# The scope is enforced. Without `modify`, any path may change unless `do_not_modify` or `blocked_paths` lists it.
# scope:
#   modify: [src/, test/, docs/]
#   do_not_modify:
#     - src/url.js (other services parse its output)
