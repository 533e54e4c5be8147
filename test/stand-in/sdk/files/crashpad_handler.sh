#!/bin/bash
# Outlives the emulator and keeps its output open, as Google's does, but only for two minutes.
# Standard input ends with the emulator. The argument is the folder of its running guest.
read -r
[ -d "$1" ] && chmod -R u+rwx "$1" && rm -rf "$1"
exec -a "$0" sleep 120
