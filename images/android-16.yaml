# yaml-language-server: $schema=../schemas/spec.schema.json
# Android 16 with Google's APIs, on a Pixel 9.
name: android-16
system: system-images;android-36;google_apis;x86_64
device: pixel_9
