#!/system/bin/sh
# A process's view of /apex is the folder /proc/PID/root, so only a mount there can be imitated.
case "$*" in
--mount=/proc/*/ns/mnt" -- mount -o bind /"*" /apex/"*)
	process=${1#--mount=}
	exec mount -o bind "$6" "${process%/ns/mnt}/root$7"
	;;
esac
echo "stand-in: nsenter $* is not imitated" >&2
exit 99
