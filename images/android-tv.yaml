# yaml-language-server: $schema=../schemas/spec.schema.json
# Android TV 16. It has a D-pad, and neither touch nor root.
name: android-tv
system: system-images;android-36;android-tv;x86_64
device: tv_1080p
