# yaml-language-server: $schema=../schemas/spec.schema.json
# Android 9 (Android-x86). It runs on any Linux host, with or without KVM.
# The ISO holds Google's apps, so do not redistribute the image.
name: android-9-qemu
system: android-x86-9
