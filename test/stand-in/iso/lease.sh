#!/system/bin/busybox sh
# udhcpc calls this with the lease in its environment.
[ "$1" = bound ] || exit 0
ifconfig "$interface" "$ip" netmask "$subnet"
[ -z "$router" ] || route add default gw "$router"
