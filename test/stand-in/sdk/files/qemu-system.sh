#!/bin/bash
exec -a "$0" node "${0%/*/*/*}/lib/emulator.cjs" "$@"
