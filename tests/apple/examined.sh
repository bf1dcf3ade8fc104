#!/bin/sh
# Runs a command, and fails if it or any process that it starts breaks a rule of the stand-in.
# pytest captures the message of a breach and dies with it, so the message is shown from a log.
STAND_IN_LOG=$(mktemp) || exit
export STAND_IN_LOG
trap 'rm -f "$STAND_IN_LOG"' EXIT
"$@"
status=$?
cat "$STAND_IN_LOG" >&2
[ "$status" -eq 0 ] && [ ! -s "$STAND_IN_LOG" ]
