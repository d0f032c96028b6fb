#!/bin/sh
# Lambda starts the task function through this, and passes Node's command line. It puts Mayfly's V8 flags in place of
# the runtime's heap sizes. NODE_OPTIONS refuses most of them, and V8 reads them only as it starts.
node=$1
shift
for argument; do
  shift
  case $argument in
    --max-semi-space-size=* | --max-old-space-size=*) ;;
    *) set -- "$@" "$argument" ;;
  esac
done
exec "$node" $MAYFLY_V8_FLAGS "$@"
