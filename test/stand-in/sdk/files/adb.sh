#!/bin/sh
[ -x /usr/bin/adb ] && exec /usr/bin/adb "$@"
echo "stand-in: its platform-tools hold no adb. Install Debian's." >&2
exit 99
