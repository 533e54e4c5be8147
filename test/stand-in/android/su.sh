#!/system/bin/sh
# system/extras/su, which only debuggable builds have: su [WHO [COMMAND...]].
# It makes the caller root for Android's commands only (client.c), and not for files.
if [ "$(getprop ro.debuggable)" != 1 ]; then
  echo "/system/bin/sh: su: inaccessible or not found" >&2
  exit 127
fi
case "${1-0}" in
  0 | root) [ $# -eq 0 ] || shift ;;
  *) echo "su: invalid uid/gid '$1'" >&2; exit 1 ;;
esac
export STANDIN_SU=1
exec "${@:-/system/bin/sh}"
