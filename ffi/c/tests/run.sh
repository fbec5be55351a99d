#!/usr/bin/env bash
# Usage: run.sh EMULATOR COMMAND...
# Runs the command beside an emulator of its own, whose first line it gets in $EMULATOR.
set -euo pipefail

coproc "$1" --exit-on-stdin-close
read -r EMULATOR <&"${COPROC[0]}"
EMULATOR=$EMULATOR AZTOKEN_ALLOWED_HOSTS=127.0.0.1,localhost,::1 timeout 300 "${@:2}"
