#!/bin/bash
# Like Google's launcher, this becomes the engine and so keeps its process id.
engine="$(dirname "$(readlink -f "$0")")/qemu/linux-x86_64/qemu-system-x86_64"
for word; do [ "$word" = -no-window ] && suffix=-headless; done
exec "$engine$suffix" "$@"
