#!/bin/busybox sh
# The initrd's /init. It takes the steps of bootable/newinstaller's initrd/init in the same order,
# and like that one throws its own errors away. /layout says whose: android-x86 or bliss.
export PATH=/sbin:/bin
busybox mount -t proc proc /proc
busybox mount -t sysfs sys /sys
busybox mount -t devtmpfs dev /dev
exec 2>/dev/null
read -r layout </layout
echo 0 0 0 0 >/proc/sys/kernel/printk
busybox --install -s /bin
insmod_all() { for module in "$1"/*.ko; do insmod "$module"; done; }
insmod_all /modules

# Mounts the system from the medium at /mnt, on the folder $1.
mount_system() {
  if [ -e "/mnt/$SRC/system.sfs" ]; then
    mount -t squashfs -o loop,ro "/mnt/$SRC/system.sfs" /sfs
    mount -t ext4 -o loop,ro,noatime /sfs/system.img "$1"
  else
    mount -o remount,rw /mnt
    mount -t ext4 -o loop,noatime "/mnt/$SRC/system.img" "$1"
  fi
}

holds_android() {
  mount -t iso9660,ext4 -o ro,noatime "$1" /mnt || return
  if [ "$layout" = bliss ]; then
    mount_system /android && echo " Found at $1" && return
  elif [ -e "/mnt/$SRC/ramdisk.img" ]; then
    zcat "/mnt/$SRC/ramdisk.img" | (cd /android && cpio -id)
    mount_system /android/system && echo " found at $1" && return
  fi
  umount /mnt
  return 1
}

search() {
  for device in ${ROOT:-/dev/[hmnsv][dmrv][0-9a-z]*}; do holds_android "$device" && return; done
  return 1
}

if [ "$layout" = bliss ]; then mount -t tmpfs tmpfs /tmp; else mount -t tmpfs tmpfs /android; fi
printf 'Detecting Android-x86...'
until search; do sleep 1; printf .; done
cd /android || exit
ln -s "mnt/$SRC" /src
ln -s android/system /

for script in /scripts/* /src/scripts/*; do [ -e "$script" ] && . "$script"; done
[ -n "$DEBUG" ] && sh 2>&1

# A data disk that does not mount is passed over in silence.
mkdir -p /dev/block
grep -q 'standin.fault=[^ ]*no-data-disk' /proc/cmdline && rm -f "/dev/${DATA##*/}"
if [ -b "/dev/${DATA##*/}" ]; then
  ln "/dev/${DATA##*/}" /dev/block/
  mount -t ext4 -o noatime "/dev/block/${DATA##*/}" data
elif [ -z "$DATA" ]; then
  mount -t tmpfs tmpfs data
fi

if [ "$layout" != bliss ] && [ -n "$DPI" ]; then
  sed -i /ro.sf.lcd_density/d default.prop
  echo "ro.sf.lcd_density=$DPI" >>default.prop
fi
post_detect
[ "$layout" != bliss ] && [ "$SETUPWIZARD" = 0 ] && echo ro.setupwizard.mode=DISABLED >>default.prop

exec switch_root /android /init
