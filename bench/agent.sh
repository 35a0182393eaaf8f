# The benchmarks' agent. It is a shell script, so that it adds nothing to what is measured. It takes TURN_SECONDS.
set -e
wc -c >>"$BENCH/prompts"
out=$STORYRUN_OUTPUTS
[ ! -f "$BENCH/$STORYRUN_STAGE.sh" ] || . "$BENCH/$STORYRUN_STAGE.sh"
[ "${TURN_SECONDS:-0}" = 0 ] || sleep "$TURN_SECONDS"
# Each story's tree differs, or the stories would share one run of the suite.
case $STORYRUN_STAGE in
  implementer) printf '# %s\necho "$1" | tr "A-Z _" "a-z--"\n' "$STORYRUN_ID" >src/slug.sh ;;
  tester)
    echo '[ "$(sh src/slug.sh a_b)" = a-b ]' >test/underscores.test.sh
    echo '{"covers": [{"criterion": 1, "files": ["test/underscores.test.sh"]}]}' >"$out/tests.json" ;;
  documenter) echo 'Underscores become dashes.' >>docs/architecture.md ;;
  inspector) echo '{"findings": []}' >"$out/findings.json" ;;
  verifier)
    echo '{"status": "passed", "criteria": [{"criterion": 1, "met": true, "evidence": "Its test passes."}]}' \
      >"$out/verdict.json" ;;
esac
case $STORYRUN_STAGE in implementer | documenter) echo Done. >"$out/summary.md" ;; esac
echo '{"cost_usd": 0.25}'
