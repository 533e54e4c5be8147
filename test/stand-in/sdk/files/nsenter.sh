#!/system/bin/sh
# This guest has one mount namespace, so there is none to enter.
while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
shift
exec "$@"
