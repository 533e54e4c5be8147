# yaml-language-server: $schema=../schemas/spec.schema.json
# Android 13 (BlissOS 16, FOSS). It runs on any Linux host, and is slow without KVM.
name: bliss-16-qemu
system: bliss-16
