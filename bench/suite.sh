# The benchmarks' test runner: `suite.sh [FILE]`. The whole suite takes SUITE_SECONDS, and one file FILE_SECONDS.
if [ $# = 0 ]; then
  echo suite >>"$BENCH/commands"
  echo The whole suite
  seconds=${SUITE_SECONDS:-0}
  set -- test/*.test.sh
  more=$BENCH/more-tests.xml
else
  echo file >>"$BENCH/commands"
  seconds=${FILE_SECONDS:-0}
fi
# The tests run meanwhile, so that they add nothing to that time.
[ "$seconds" = 0 ] || sleep "$seconds" &
{
  echo '<testsuite>'
  for file; do
    if sh "$file"; then failure=''; else failure='<failure message="failed"/>' status=1; fi
    echo "<testcase name=\"${file##*/}\" file=\"$file\">$failure</testcase>"
  done
  [ ! -f "$more" ] || cat "$more"
  echo '</testsuite>'
} >junit.xml
wait
exit "${status:-0}"
