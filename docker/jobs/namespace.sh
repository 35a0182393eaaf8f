#!/bin/sh
# Makes $TEMPORAL_NAMESPACE at $TEMPORAL_ADDRESS unless it is there, and waits until the server's cache has it.
set -eu

# `namespace create` does not read the variable.
cli() { temporal "$@" --namespace "$TEMPORAL_NAMESPACE"; }

for _ in $(seq 60); do
  cli workflow count >/dev/null 2>&1 && exit 0
  cli operator namespace describe >/dev/null 2>&1 || cli operator namespace create --retention 365d || true
  sleep 1
done
echo "The namespace $TEMPORAL_NAMESPACE is not usable at $TEMPORAL_ADDRESS." >&2
exit 1
