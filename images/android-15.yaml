# yaml-language-server: $schema=../schemas/spec.schema.json
# Android 15 with Google's APIs, on a Pixel 7.
name: android-15
system: system-images;android-35;google_apis;x86_64
device: pixel_7
