#!/system/bin/busybox sh
# Process 1: brings up the hardware, starts the system server, and reaps orphans.
export PATH=/system/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs tmpfs /dev
exec </dev/console >/dev/console 2>&1
mkdir -p /dev/pts /dev/standin
mount -t devpts -o ptmxmode=666 devpts /dev/pts

# Android's x86-64 code assumes SSE4.2. Without it the screen stays black and nothing is said.
grep -q sse4_2 /proc/cpuinfo || exec sleep 2147483647

# init.rc mounts a tmpfs where no disk is, and makes the root read-only.
grep -q ' /data ' /proc/mounts || mount -t tmpfs tmpfs /data
mount -o remount,ro /

(
  for program in client vga; do
    /system/standin/tcc -nostdlib -static -o "/dev/standin/$program" "/system/standin/$program.c"
  done
  for module in /system/lib/modules/*.ko; do insmod "$module"; done
  ifconfig lo up
  # Otherwise device/generic/common's init.sh hides eth0 under a Wi-Fi that nothing connects to.
  if [ "$VIRT_WIFI" = 0 ]; then
    ifconfig eth0 up
    udhcpc -i eth0 -q -T 1 -s /system/standin/lease.sh >/dev/null 2>&1 &
  fi
  touch /dev/standin/hardware-ready
) &
/system/standin/node --no-opt /system/standin/guest.cjs &
PS1='console:/ # ' setsid cttyhack /system/bin/sh </dev/console &
while :; do wait; sleep 60; done
