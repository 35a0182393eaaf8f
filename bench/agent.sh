# The benchmarks' agent. It is a shell script, so that it adds nothing to what is measured. It takes TURN_SECONDS.
set -e
wc -c >>"$BENCH/prompts"
echo "$STORYRUN_STAGE" >>"$BENCH/commands"
out=$STORYRUN_OUTPUTS
[ ! -f "$BENCH/$STORYRUN_STAGE.sh" ] || . "$BENCH/$STORYRUN_STAGE.sh"
[ "${TURN_SECONDS:-0}" = 0 ] || sleep "$TURN_SECONDS"
# Each story's tree differs, or the stories would share one run of the suite.
case $STORYRUN_STAGE in
  implementer)
    if [ -f src/slug.js ]; then
      grep -q _ src/slug.js || sed -i "2a\\  text = text.replace(/_+/g, ' '); // $STORYRUN_ID" src/slug.js
    else
      printf '# %s\necho "$1" | tr "A-Z _" "a-z--"\n' "$STORYRUN_ID" >src/slug.sh
    fi ;;
  tester)
    echo '[ "$(sh src/slug.sh a_b)" = a-b ]' >test/underscores.test.sh
    [ ! -f src/slug.js ] || echo '[ "$(sh src/slug.sh a__b_c)" = a-b-c ]' >test/underscores.test.sh
    echo '{"covers": [{"criterion": 1, "files": ["test/underscores.test.sh"]}]}' >"$out/tests.json" ;;
  documenter) echo 'Underscores become dashes.' >>docs/architecture.md ;;
  inspector) echo '{"findings": []}' >"$out/findings.json" ;;
  verifier)
    echo '{"status": "passed", "criteria": [{"criterion": 1, "met": true, "evidence": "Its test passes."}]}' \
      >"$out/verdict.json" ;;
esac
case $STORYRUN_STAGE in implementer | documenter) echo Done. >"$out/summary.md" ;; esac
[ ! -f "$BENCH/after-$STORYRUN_STAGE.sh" ] || . "$BENCH/after-$STORYRUN_STAGE.sh"
echo '{"cost_usd": 0.25}'
